import { blame, FpgaHostError } from '../../protocol/errors.ts';
import { LIMITS } from '../limits.ts';
import { showDims, sizeOf } from '../tensor.ts';
import { checkDims, elementType, invalid, readConstant, unsupported } from './constants.ts';
import { describeNode, type Graph, isConstant, type Node, type Value } from './graph.ts';
import { levelsOf, levelsOfType } from './levels.ts';
import { NodeReader } from './node-reader.ts';
import { findOperator, isStandardDomain } from './operators/table.ts';
import { type DeclarationProto, type ModelProto, type NodeProto, toNumber } from './schema.ts';

/** A free first axis is the batch, and the board takes one frame at a time. */
function declareInput({ name, type: declared }: DeclarationProto): Value {
  const shape = declared?.tensor?.shape;
  if (!declared?.tensor || !shape) throw unsupported(`The input "${name}" declares no shape.`);
  const sizes = shape.dims.map(({ size }) => toNumber(size));
  if (sizes.some((size, axis) => size <= 0 && axis > 0)) {
    const shown = showDims(
      sizes.map((size, axis) => (size > 0 ? size : shape.dims[axis].symbol || '?')),
    );
    throw unsupported(
      `The input "${name}" is ${shown}. Export it with every size fixed but the batch.`,
    );
  }
  const dims = sizes.map((size) => Math.max(size, 1));
  checkDims(name, dims);
  const type = elementType(declared.tensor.type);
  return { name, type, dims, levels: levelsOfType(type) };
}

/** The nodes that the outputs need, each after those that it needs. */
function neededNodes({ nodes, outputs }: ModelProto['graph']): NodeProto[] {
  const producers = new Map(nodes.flatMap((node) => node.outputs.map((name) => [name, node])));
  producers.delete('');
  const entered = new Set<NodeProto>();
  const finished = new Set<NodeProto>();
  const stack = outputs.flatMap(({ name }) => producers.get(name) ?? []).toReversed();
  for (let node; (node = stack.at(-1));) {
    if (entered.has(node)) {
      finished.add(node);
      stack.pop();
      continue;
    }
    entered.add(node);
    for (const input of node.inputs.toReversed().flatMap((name) => producers.get(name) ?? [])) {
      if (finished.has(input)) continue;
      if (entered.has(input)) throw invalid(`${describeNode(input)} depends on its own result.`);
      stack.push(input);
    }
  }
  return [...finished];
}

/** Gives each node a name of its own; files often leave names empty or repeat them. */
function nameNodes(nodes: readonly NodeProto[]): void {
  const taken = new Set<string>();
  nodes.forEach((node, index) => {
    let name = node.name || `${node.operator}_${index}`;
    while (taken.has(name)) name += `_${index}`;
    taken.add((node.name = name));
  });
}

/** Infers every shape and folds every constant. */
export function importGraph({ graph, opsets, metadata }: ModelProto): Graph {
  if (graph.nodes.length > LIMITS.nodes) {
    throw new FpgaHostError('MODEL_TOO_LARGE', `It has more than ${LIMITS.nodes} nodes.`);
  }
  const opset = toNumber(
    opsets.find(({ domain }) => isStandardDomain(domain))?.version ?? Infinity,
  );
  const stored = new Map(graph.constants.map((tensor) => [tensor.name, tensor]));
  const inputs = graph.inputs.filter(({ name }) => !stored.has(name)).map(declareInput);
  if (inputs.length === 0) throw invalid('It has no input.');
  const values = new Map<string, Value>(inputs.map((input) => [input.name, input]));
  const nodes: Node[] = [];
  let total = 0;

  const lookUp = (name: string): Value => {
    const tensor = stored.get(name);
    if (!values.has(name) && tensor) values.set(name, readConstant(tensor));
    const value = values.get(name);
    if (value) return value;
    throw unsupported(`"${name}" is not defined, or is not the first output of its node.`);
  };

  const add = (proto: NodeProto): void => {
    const operator = findOperator(proto);
    const reader = new NodeReader(
      proto,
      proto.inputs.map((name) => (name ? lookUp(name) : undefined)),
      opset,
    );
    const operation = operator(reader);
    reader.assertAllRead();
    const { type, dims, run } = operation;
    const [name] = proto.outputs;
    checkDims(name, dims);
    if ((total += sizeOf(dims)) > LIMITS.graphValues) {
      throw new FpgaHostError('MODEL_TOO_LARGE', `The graph passes ${LIMITS.graphValues} values.`);
    }
    if (run && operation.inputs.every(isConstant)) {
      values.set(name, { name, type, dims, data: run(operation.inputs.map(({ data }) => data)) });
      return;
    }
    const output = { name, type, dims, levels: levelsOf(operation) };
    const node = { ...operation, name: proto.name, operator: proto.operator, output };
    values.set(name, Object.assign(output, { producer: node }));
    nodes.push(node);
  };

  nameNodes(graph.nodes);
  for (const proto of neededNodes(graph)) {
    try {
      add(proto);
    } catch (error) {
      throw blame(describeNode(proto), error);
    }
  }
  const outputs = new Map(graph.outputs.map(({ name }) => [name, lookUp(name)]));

  // A node whose result served only for its shape need not run.
  const live = new Set(outputs.values());
  for (const node of nodes.toReversed()) {
    if (live.has(node.output)) for (const input of node.inputs) live.add(input);
  }
  return {
    inputs,
    outputs,
    nodes: nodes.filter((node) => live.has(node.output)),
    metadata: new Map(metadata.map(({ key, value }) => [key, value])),
  };
}

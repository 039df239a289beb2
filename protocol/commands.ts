import { Enumeration, RecordLayout, type Values } from './record.ts';

export const opcodes = new Enumeration('Opcode', {
  write: [1, 'Stores the `length` bytes that follow the command at `address`.'],
  read: [2, 'Sends `length` bytes from `address` after the reply.'],
  run: [3, 'Runs `length` layers from slot `address` on, and sets the counters of those slots.'],
});
export const Opcode = opcodes.codes;

export const memories = new Enumeration('Memory', {
  weights: [0, 'Packed weights.'],
  parameters: [1, 'Thresholds and multipliers for the requantiser.'],
  descriptors: [2, 'One `Layer` for each slot.'],
  activations: [3, 'Frames, intermediate tensors and results.'],
  counters: [4, 'One `Counters` for each slot. It cannot be written.'],
});
export const Memory = memories.codes;

export const statuses = new Enumeration('Status', {
  ok: [0, 'The command took effect.'],
  badOpcode: [1, 'The opcode is unknown.'],
  badMemory: [2, 'The memory is unknown, or cannot be written.'],
  outOfRange: [3, 'The command reaches past the end of a memory.'],
  badFormat: [4, 'A layer names an unknown or impossible encoding, width, engine or requantiser.'],
  badGeometry: [5, 'A layer’s sizes are zero, too large, or do not agree with each other.'],
  badAddress: [6, 'A layer’s data is misaligned, out of range, or its output overlaps its input.'],
});
export const Status = statuses.codes;

export const commandRecord = new RecordLayout('Command', {
  opcode: [2, 'An `Opcode`.'],
  memory: [2, 'A `Memory`; unused by `run`.'],
  address: [4, 'A byte address, or the first slot.'],
  length: [4, 'A count of bytes, or of layers.'],
});
export type Command = Values<typeof commandRecord>;

export const replyRecord = new RecordLayout('Reply', {
  opcode: [1, 'The low byte of the command’s opcode.'],
  status: [1, 'A `Status`.'],
  slot: [2, 'The slot of the layer at fault, else 0.'],
});

export const countersRecord = new RecordLayout('Counters', {
  cycles: [6, 'From fetching the descriptor to writing the last value.'],
  busyCycles: [6, 'Cycles in which the array multiplied.'],
  bytesRead: [6, 'Size of the layer’s input, weights and parameters.'],
  bytesWritten: [6, 'Size of its output.'],
});
export type Counters = Values<typeof countersRecord>;

import protobuf from 'protobufjs';
import { type DataType } from '../tensor.ts';

/** The part of ONNX's wire format that is read here. Other fields are skipped. */
const SCHEMA = `
  syntax = "proto2";
  message Model { optional int64 irVersion = 1; optional Graph graph = 7;
    repeated Opset opsets = 8; repeated Entry metadata = 14; }
  message Opset { optional string domain = 1; optional int64 version = 2; }
  message Entry { optional string key = 1; optional string value = 2; }
  message Graph { repeated Node nodes = 1; optional string name = 2; repeated Tensor constants = 5;
    repeated Declaration inputs = 11; repeated Declaration outputs = 12; }
  message Node { repeated string inputs = 1; repeated string outputs = 2; optional string name = 3;
    optional string operator = 4; repeated Attribute attributes = 5; optional string domain = 7; }
  message Attribute { optional string name = 1; optional float float = 2; optional int64 int = 3;
    optional string text = 4; optional Tensor tensor = 5; repeated float floats = 7;
    repeated int64 ints = 8; optional int32 kind = 20; }
  message Tensor { repeated int64 dims = 1; optional int32 type = 2; repeated float floats = 4;
    repeated int32 int32s = 5; repeated int64 int64s = 7; optional string name = 8;
    optional bytes raw = 9; repeated double doubles = 10; repeated uint64 uint64s = 11;
    repeated Entry external = 13; optional int32 location = 14; }
  message Declaration { optional string name = 1; optional Type type = 2; }
  message Type { optional TensorType tensor = 1; }
  message TensorType { optional int32 type = 1; optional Shape shape = 2; }
  message Shape { repeated Dimension dims = 1; }
  message Dimension { optional int64 size = 1; optional string symbol = 2; }
`;

export const ModelMessage = protobuf.parse(SCHEMA).root.lookupType('Model');

export type Int64 = number | { toNumber(): number };

export function toNumber(value: Int64): number {
  return typeof value === 'number' ? value : value.toNumber();
}

export interface EntryProto {
  key: string;
  value: string;
}

export interface TensorProto {
  name: string;
  type: number;
  dims: Int64[];
  raw: Uint8Array;
  floats: number[];
  doubles: number[];
  int32s: number[];
  int64s: Int64[];
  uint64s: Int64[];
  external: EntryProto[];
  location: number;
}

export interface AttributeProto {
  name: string;
  float: number;
  int: Int64;
  text: string;
  tensor: TensorProto | null;
  floats: number[];
  ints: Int64[];
}

export interface NodeProto {
  name: string;
  operator: string;
  domain: string;
  inputs: string[];
  outputs: string[];
  attributes: AttributeProto[];
}

export interface DeclarationProto {
  name: string;
  type: {
    tensor: { type: number; shape: { dims: { size: Int64; symbol: string }[] } | null } | null;
  } | null;
}

export interface ModelProto {
  graph: {
    nodes: NodeProto[];
    constants: TensorProto[];
    inputs: DeclarationProto[];
    outputs: DeclarationProto[];
  };
  opsets: { domain: string; version: Int64 }[];
  metadata: EntryProto[];
}

export const EXTERNAL_LOCATION = 1;

/** ONNX's numbers for the element types. */
export const ELEMENT_TYPES = new Map<number, DataType>([
  [1, 'float32'],
  [2, 'uint8'],
  [3, 'int8'],
  [4, 'uint16'],
  [5, 'int16'],
  [6, 'int32'],
  [7, 'int64'],
  [9, 'bool'],
  [10, 'float16'],
  [11, 'float64'],
  [12, 'uint32'],
  [13, 'uint64'],
]);

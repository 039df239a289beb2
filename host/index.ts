/// <reference lib="esnext" preserve="true" />
export { type ErrorCode, FpgaHostError } from '../protocol/errors.ts';
export { BOARD_NAMES, type Profile } from '../protocol/profiles.ts';
export type { LayerReport, TensorInfo } from './compiler/describe.ts';
export { type Inspection, inspectModel } from './compiler/inspect.ts';
export type { Frame, Image } from './media/frame.ts';
export type { PixelReport } from './media/input-reader.ts';
export type { PixelOptions } from './media/pixel-rule.ts';
export type { ModelSource } from './model/source.ts';
export { type Board, type BoardOptions, openBoard } from './runtime/board.ts';
export type {
  Feeds,
  LoadOptions,
  Model,
  Report,
  Result,
  RunOptions,
  StreamOptions,
} from './runtime/model.ts';
export type { DataType, Tensor, TensorData } from './tensor.ts';

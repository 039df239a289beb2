/** Every error code, with what it means. Codes are stable; messages are not. */
export const ERROR_CODES = {
  BAD_OPTION: 'An option is unknown, malformed or out of range. The command exits with 2.',
  FILE_ACCESS: 'A file is missing, unreadable or cannot be written.',
  BAD_MODEL: 'The model is not ONNX, is cut short, or breaks the rules of an operator.',
  UNSUPPORTED_MODEL: 'The model is valid but uses something that fpga-host cannot run.',
  MODEL_TOO_LARGE: 'The model is past a stated limit or does not fit the board.',
  BAD_INPUT: 'An input is damaged, has the wrong shape or holds a NaN.',
  UNKNOWN_PIXEL_SCALE: 'Nothing says how this model expects pixels to be scaled.',
  NO_BOARD: 'No port was given, and there is not exactly one board attached.',
  PORT_UNAVAILABLE: 'The port is missing, forbidden or held by another program.',
  NO_OVERLAY: 'The port opened, but the overlay did not answer on it.',
  WRONG_BOARD: 'Another board or another protocol version answered.',
  LINK_LOST: 'The port closed, or the board stopped making progress.',
  BOARD_RESET: 'The board was reset or taken by another host. Open it again.',
  BOARD_REFUSED: 'The board refused a command. The cable is not at fault.',
  CLOSED: 'The board was closed before the call finished.',
  ABORTED: 'The caller’s AbortSignal fired. `cause` holds its reason.',
  NATIVE_PART: 'A native part (kernels, sharp or serialport) is missing or does not load.',
} as const;

export type ErrorCode = keyof typeof ERROR_CODES;

/** The one error class. Test `code`, and show `message`, which gives the cause and the remedy. */
export class FpgaHostError extends Error {
  override readonly name = 'FpgaHostError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** The first line of whatever was thrown, to quote inside a sentence. */
export function describeError(error: unknown): string {
  const text = error instanceof Error ? error.message : String(error);
  return text.trim().split('\n', 1)[0].replace(/\.$/, '');
}

/** Puts the file or node at fault in front of an error's message. Other errors are left alone. */
export function blame(subject: string, error: unknown): unknown {
  return error instanceof FpgaHostError
    ? new FpgaHostError(error.code, `${subject}: ${error.message}`, { cause: error.cause })
    : error;
}

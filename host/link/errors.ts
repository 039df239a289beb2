import { describeError, FpgaHostError } from '../../protocol/errors.ts';

export function linkLost(port: string, cause?: Error): FpgaHostError {
  const reason = cause ? ` (${describeError(cause)})` : '';
  const message = `${port} closed${reason}. Check the cable or the server, then open the board again.`;
  return new FpgaHostError('LINK_LOST', message, { cause });
}

export function linkStalled(port: string, retries: number): FpgaHostError {
  const message = `The board on ${port} made no progress in ${retries} attempts. Check the cable and its power, then open it again.`;
  return new FpgaHostError('LINK_LOST', message);
}

export function boardReset(port: string): FpgaHostError {
  const message = `The board on ${port} was reset or taken by another host. Open it again.`;
  return new FpgaHostError('BOARD_RESET', message);
}

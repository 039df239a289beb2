/** A byte pipe to a board. It may lose, damage or repeat bytes: the link copes with that. */
export interface Transport {
  /** The port, as the user would type it. */
  readonly name: string;
  /** The slowest that the line may be, from which deadlines follow. */
  readonly bytesPerSecond: number;
  /** The board computes on this thread, so nothing is gained by sending ahead. */
  readonly inProcess: boolean;
  /** Replaces the listener. An open transport alone does not keep the process alive. */
  listen(listener: TransportListener): void;
  /** The bytes are valid only during the call. The listener may be called before it returns. */
  write(bytes: Uint8Array): void;
  close(): Promise<void>;
}

export interface TransportListener {
  /** The bytes are valid only during the call. */
  onBytes(bytes: Uint8Array): void;
  /** The far end has gone. Not called after `close`. */
  onLost(cause?: Error): void;
}

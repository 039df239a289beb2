import { Memory } from '../../protocol/commands.ts';
import { FpgaHostError } from '../../protocol/errors.ts';
import { type Greeting } from '../../protocol/greeting.ts';
import { Workspace } from '../../protocol/kernels/workspace.ts';
import { type Profile, profilesNamed } from '../../protocol/profiles.ts';
import { compile } from '../compiler/compile.ts';
import { Channel } from '../link/channel.ts';
import { type ModelSource } from '../model/source.ts';
import { checkOptionNames } from '../options.ts';
import { type TensorData } from '../tensor.ts';
import { openTransport } from '../transport/open.ts';
import { type Device } from './executor.ts';
import { type LoadOptions, Model } from './model.ts';
import { Residency } from './residency.ts';

export interface BoardOptions {
  /** `arty`, `arty-a7-35t`, `pynq-z2`, … By default whichever answers; emulated, the Arty A7-100T. */
  readonly board?: string;
  /** A serial device, `tcp://HOST:PORT` or `emulator`. By default `$FPGA_HOST_PORT`, else the one attached board. */
  readonly port?: string;
}

/** One connection to one board, real or emulated. */
export class Board implements AsyncDisposable {
  readonly name: string;
  readonly port: string;
  readonly simulated: boolean;
  /** The array's shape and the memories' sizes, as the board reports them. */
  readonly profile: Profile;
  readonly #device: Device;

  /** @internal */
  constructor(channel: Channel, workspace = new Workspace()) {
    this.profile = channel.greeting.profile;
    this.name = this.profile.name;
    this.port = channel.transport.name;
    this.simulated = channel.greeting.simulated;
    this.#device = { channel, workspace, residency: new Residency(channel) };
  }

  /** Compiles a model for this board, and resolves when the board holds its weights. */
  async load<Data extends TensorData = Float32Array>(
    source: ModelSource,
    options: LoadOptions = {},
  ): Promise<Model<Data>> {
    checkOptionNames('load', options, ['pixels', 'onWarning']);
    const { channel, residency } = this.#device;
    channel.assertOpen();
    const program = await compile(source, this.profile);
    const model = new Model<Data>(program, this.#device, options);
    residency.place(program.image);
    await channel.read(Memory.weights, 0, 0, () => {});
    return model;
  }

  /** Frees the port. Calls that are still running reject with `CLOSED`. */
  close(): Promise<void> {
    return this.#device.channel.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

export async function openBoard(options: BoardOptions = {}): Promise<Board> {
  checkOptionNames('openBoard', options, ['board', 'port']);
  const { board, port } = options;
  const wanted = profilesNamed(board);
  const workspace = new Workspace();
  const transport = await openTransport(port, wanted[0]);
  const approve = ({ profile }: Greeting): void => {
    if (board === undefined || wanted.some(({ name }) => name === profile.name)) return;
    const message = `The board on ${transport.name} is ${profile.name}, not ${board}. Change --board or --port.`;
    throw new FpgaHostError('WRONG_BOARD', message);
  };
  return new Board(await Channel.open(transport, approve), workspace);
}

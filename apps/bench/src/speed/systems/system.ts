import type { Settings } from "../settings.ts";

export interface Address {
  url: string;
  token?: string;
  /** For a writer that is a paired host. */
  host?: { key: string; spoolFolder: string };
}

export interface Server {
  address: Address;
  create(conversationId: string): Promise<void>;
  cpuMs(): { server: number; database: number };
  memory(): Promise<NodeJS.MemoryUsage>;
  /** With SIGTERM. A database in other processes keeps running. */
  stop(): Promise<void>;
  /** Again, on the same port and with the same data. */
  start(): Promise<void>;
  destroy(): Promise<void>;
}

/** Only Rejoin knows of messages. Its peers are sent just the text. */
export interface Token {
  text: string;
  messageId: string;
  beginsMessage: boolean;
  endsMessage: boolean;
}

export interface Writer {
  write(conversationId: string, token: Token): void;
  /** Resolves once the server has taken all that was written. */
  flush(): Promise<void>;
}

export interface Listener {
  /** The conversation's next text, which is one or more whole tokens. */
  onText(text: string): void;
  /** The reader is subscribed, for the first time or again. */
  onLive(): void;
}

type Reader = (address: Address, conversationId: string, listener: Listener) => void;

/** Writers and readers throw if anything goes wrong, which ends their process and fails the run. */
export interface System {
  launch(settings: Settings): Promise<Server>;
  openWriter(address: Address, lingerMs?: number): Promise<Writer>;
  /** Speaks the protocol and does no more, so that hundreds of them leave the processor to the server. */
  lightReader: Reader;
  /** The system's own client, which reconnects and catches up. */
  realClient?: Reader;
}

export { Gateway } from "./gateway.ts";
export { type Cursor, Grants, type Reader } from "./grants.ts";
export { type Hold, Intake, MEDIUM_BYTES, SMALL_BYTES } from "./intake.ts";
export type { Principal } from "./peer.ts";
export { filterOf, messageFor, rolesFor, turnFor } from "./reader-view.ts";
export { SocketLimit } from "./socket-limit.ts";
export { type Accept, WebSocketEndpoint } from "./websocket-endpoint.ts";

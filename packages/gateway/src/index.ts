export { Gateway } from "./gateway.ts";
export { type Cursor, Grants, type Reader } from "./grants.ts";
export type { Principal } from "./peer.ts";
export { filterOf, messageFor, rolesFor, turnFor } from "./reader-view.ts";
export { type Accept, WebSocketEndpoint } from "./websocket-endpoint.ts";

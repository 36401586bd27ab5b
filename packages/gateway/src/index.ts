export { Gateway } from "./gateway.ts";
export { canonicalRoles, Grants, type PagePosition, type Reader } from "./grants.ts";
export type { Principal } from "./peer.ts";
export { WebSocketEndpoint } from "./websocket-endpoint.ts";

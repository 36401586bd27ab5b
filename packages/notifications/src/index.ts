export { Notifier } from "./notifier.ts";
export { WebPush } from "./web-push.ts";

/** SEMQ fingerprints, .sec point clouds and SECS-II. Await {@link init} once, before all else. */
export * as cloud from "./cloud.js";
export { type ErrorCode, TercetError } from "./error.js";
export { init } from "./instance.js";
export * as secs from "./secs.js";
export * as semq from "./semq/index.js";

// All that signing in takes from the rest of the page's script.
export { census } from "../dom/census.ts";
export { findElement, idOf, Refusal } from "../dom/ids.ts";
export { childrenOf, closest, descendants, holds, parentOf } from "../dom/tree.ts";
export { listening } from "../facts/affordance.ts";
export { nameOf } from "../facts/name.ts";
export { clean, isPassword } from "../facts/secrets.ts";
export { isDisabled } from "../facts/state.ts";
export { nextFrame } from "../isolated/quiet.ts";

// Commit, push, update, pull request and merge. See docs/shipping.md.
import { createRoutes } from "../../platform/http/routes.ts";

export function createShipping(_options: object) {
  return { routes: createRoutes("Shipping") };
}

// Stands in for library code that the page never runs and the bundler cannot drop. `next.config.ts` says for which.

function leftOut(): never {
  throw new Error("This code is left out of the page. See apps/web/next.config.ts.");
}

// Zod makes these methods ahead of their use, so only calling one fails.
export const createToJSONSchemaMethod = () => leftOut;
export const createStandardJSONSchemaMethod = () => leftOut;

export const compile = leftOut;
export const pathToRegexp = leftOut;
export const regexpToFunction = leftOut;

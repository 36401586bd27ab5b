import * as z from "zod";

export interface Route {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  /** The path's parameters, together with the query of a GET or the JSON body of anything else. */
  input: z.ZodType;
  reply: z.ZodType;
  /** For the server's owner alone. */
  ownerOnly?: true;
}

export const Nothing = z.object({});

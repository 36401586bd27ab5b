import * as z from "zod";

/** A list of an enum's names. Repeats are dropped, and a longer list is cut, since each wrong item would cost a report. */
export function choices<Name extends string>(
  names: z.ZodType<Name, Name> & { options: Name[] },
): z.ZodType<Name[], Name[]> {
  const shorten = (list: Name[]): Name[] =>
    Array.isArray(list) ? [...new Set(list)].slice(0, names.options.length + 1) : list;
  return z.preprocess(shorten, z.array(names));
}

const texts = new WeakMap<object, string>();

/** A message's data is measured and then stored. This writes it out once, and so is only for values that never change. */
export function jsonText(value: object): string {
  const text = texts.get(value) ?? JSON.stringify(value);
  texts.set(value, text);
  return text;
}

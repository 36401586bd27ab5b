// Spells text in the way that a person in a hurry types it: Straße as Strasse, and Arabic without its vowels.
import { type SQL, type SQLWrapper, sql } from "drizzle-orm";

const FOLDABLE = /[^\0-\x7f\p{sc=Han}\p{sc=Hiragana}\p{sc=Hangul}]/gu;
/** Soft hyphens, accents, Hebrew's points, and Arabic's vowels and tatweel. Other scripts' marks are part of the spelling. */
const OPTIONAL = String.raw`\u00ad\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed`;
const OPTIONAL_MARK = new RegExp(`[${OPTIONAL}]`, "g");
/** Letters that Unicode does not take apart. */
const RESPELLED: Record<string, string> = {
  ...{ ß: "ss", œ: "oe", æ: "ae", þ: "th", ð: "d", đ: "d", ħ: "h", ı: "i", ł: "l", ø: "o", ς: "σ" },
  ...{ ٱ: "ا", ة: "ه", ى: "ي", ی: "ي", ک: "ك" },
};
/** Those that a phone or a word processor puts in the place of `"`. */
export const QUOTES = '"“”„‟«»「」『』';

/** It keeps each letter's case, by which identifiers are cut up. */
export const fold = (text: string): string => text.replace(FOLDABLE, foldCharacter);

function foldCharacter(character: string): string {
  const bare = character.normalize("NFKD").replace(OPTIONAL_MARK, "").normalize();
  const lower = bare.toLowerCase();
  const respelled = RESPELLED[lower];
  if (respelled) return bare === lower ? respelled : respelled.toUpperCase();
  // A sign such as ™ must not become letters, which would join the word before it.
  return bare.length <= 1 || /\p{L}/u.test(character) ? bare : character;
}

/** Where a place in the folded text is in the original. It is after any marks that were dropped there. */
export function unfoldedIndex(original: string, foldedIndex: number): number {
  let index = foldedIndex;
  for (const { 0: character, index: at } of original.matchAll(FOLDABLE)) {
    if (at > index) break;
    const { length } = foldCharacter(character);
    if (at === index && length > 0) break;
    index = Math.max(at + character.length, index + character.length - length);
  }
  return index;
}

/** For a column that is not indexed. Case and quotes are ignored too. */
export function foldedIncludes(column: SQLWrapper, text: string): SQL {
  return sql`strpos(${foldInSql(column)}, (select nullif(${foldInSql(sql`${text}`)}, ''))) > 0`;
}

function foldInSql(text: SQLWrapper): SQL {
  const bare = sql`lower(regexp_replace(normalize(${text}, nfkd), ${`[${OPTIONAL}${QUOTES}]`}, '', 'g'))`;
  return Object.entries(RESPELLED).reduce((inner, [from, to]) => sql`replace(${inner}, ${from}, ${to})`, bare);
}

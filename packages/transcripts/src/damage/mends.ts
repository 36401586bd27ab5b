// What each mend does to the text at its place, which is whole lines.
import { asObject, asObjects } from "../read/fields.ts";
import { splitLine } from "../read/json-lines.ts";
import type { DamageRules, Finding, Mend } from "./finding.ts";
import { isImageOver } from "./images.ts";
import { replaceLoneSurrogates } from "./surrogates.ts";

const IMAGE_STAND_IN = { type: "text", text: "[An image that was too large to send has been removed.]" };

export interface MendParts {
  rules: DamageRules;
  /** The line to put at the top of a file that lacks a header. */
  header: { text: string; revision: number | null } | null;
}

export function applyMend(mend: Mend, text: string, { rules, header }: MendParts): string {
  const lines = text.split("\n").flatMap((line) => {
    const { found, leading } = splitLine(line);
    return found.filter(({ record }, index) => index < leading || rules.isRecord(record));
  });
  const joined = (texts = lines.map((line) => line.text)): string => texts.map((one) => `${one}\n`).join("");
  switch (mend.type) {
    case "remove":
      return "";
    case "separate":
      return joined();
    case "unpack": {
      const unpacked = lines.flatMap(({ record }) => {
        const { [mend.list]: items, ...rest } = asObject(record[mend.outer]);
        return [...asObjects(items), { [mend.outer]: rest }];
      });
      return joined(unpacked.map((record) => JSON.stringify(record)));
    }
    case "addHeader":
      return `${header?.text}\n${joined()}`;
    case "replaceSurrogates":
      return replaceLoneSurrogates(text);
    case "relink": {
      const { idField, id, parentField, parent } = mend;
      const relinked = lines.map(({ record, text: own }) =>
        record[idField] === id ? JSON.stringify({ ...record, [parentField]: parent }) : own,
      );
      return joined(relinked);
    }
    case "dropImages": {
      const replace = (_: string, value: unknown): unknown =>
        isImageOver(mend.longerThan, value) ? IMAGE_STAND_IN : value;
      return joined(lines.map(({ record }) => JSON.stringify(record, replace)));
    }
  }
}

/** For the person who is asked to agree to it. */
export function describeMend({ mend, place: { line } }: Finding, { header }: MendParts): string {
  switch (mend.type) {
    case "remove":
      return `Remove line ${line}.`;
    case "separate":
      return `Give each whole record on line ${line} a line to itself, and remove the stray bytes.`;
    case "unpack":
      return `Have line ${line} add its messages to the earlier ones, and not replace them.`;
    case "addHeader":
      return header?.revision
        ? `Put back the header from revision ${header.revision}.`
        : "Write a new header, from the file's name and its other lines.";
    case "replaceSurrogates":
      return `Replace the half character on line ${line} with \uFFFD.`;
    case "relink":
      return `Link line ${line} to line ${mend.parentLine}.`;
    case "dropImages":
      return `Replace the image on line ${line} with a note that it was removed.`;
  }
}

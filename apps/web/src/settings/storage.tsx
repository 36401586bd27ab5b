import { formatSize, type Quota, type User } from "@rejoin/protocol";
import { useAction, useRead } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { ErrorText, Hint } from "../ui/notices.tsx";
import { Question } from "../ui/question.tsx";
import { Section } from "./section.tsx";

const MB = 1024 * 1024;

export function describeQuota({ usedBytes, limitBytes }: Quota): string {
  return `${formatSize(usedBytes)} ${limitBytes === null ? "stored, with no limit" : `of ${formatSize(limitBytes)} used`}`;
}

/** A guest's own. */
export function StorageSection(): ReactNode {
  const { data, error } = useRead("getQuota");
  return (
    <Section title="Storage">
      {data && <p className="text-sm">{describeQuota(data)}</p>}
      <Hint>To make room, delete conversations and then empty the trash. The server's owner sets the limit.</Hint>
      <ErrorText error={error} />
    </Section>
  );
}

export function LimitDialog({ user, quota, onClose }: { user: User; quota: Quota; onClose(): void }): ReactNode {
  const save = useAction("setQuota", ["listQuotas"]);
  const [text, setText] = useState(quota.limitBytes === null ? "" : `${Number((quota.limitBytes / MB).toFixed(3))}`);
  // Not a number field, which gives a blank for what it cannot read, and a blank here lifts the limit.
  const isValid = /^(\d{1,9}(\.\d+)?)?$/.test(text.trim());
  const limitBytes = text.trim() ? Math.round(Number(text) * MB) : null;
  const confirm = (): void => {
    if (isValid) save.mutate({ userId: user.id, limitBytes }, { onSuccess: onClose });
  };
  return (
    <Question
      title={`Storage for ${user.name}`}
      verb="Save"
      tone="primary"
      action={save}
      onConfirm={confirm}
      onClose={onClose}
    >
      <p className="text-muted">{describeQuota(quota)}. A lower limit deletes nothing.</p>
      <label className="flex flex-col gap-1 text-muted text-sm">
        Limit in MB, or blank for none
        <input
          className="field text-ink"
          inputMode="decimal"
          aria-invalid={!isValid}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </label>
      <ErrorText error={isValid ? null : new Error("The limit must be a number, such as 500.")} />
    </Question>
  );
}

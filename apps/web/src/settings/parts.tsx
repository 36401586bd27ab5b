import { type ReactNode, useState } from "react";
import { Button } from "../ui/button.tsx";
import { CopyButton } from "../ui/copy-button.tsx";

export function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="flex flex-col gap-3 py-7">
      <h2 className="font-semibold">{title}</h2>
      {children}
    </section>
  );
}

export function Hint({ children }: { children: ReactNode }): ReactNode {
  return <p className="text-muted text-sm">{children}</p>;
}

export function Items({ children }: { children: ReactNode }): ReactNode {
  return <ul className="divide-y rounded-xl border empty:hidden">{children}</ul>;
}

export function Item({
  name,
  detail,
  children,
}: {
  name: string;
  detail?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <li className="flex min-h-13 items-center gap-2 py-1.5 pr-2 pl-4 text-sm">
      <div className="min-w-0 flex-1">
        <div className="truncate font-medium">{name}</div>
        <div className="text-muted text-xs wrap-anywhere">{detail}</div>
      </div>
      {children}
    </li>
  );
}

/** Asks for one name, and keeps it until `onSubmit` says that it is done with. */
export function NameForm(props: {
  label: string;
  verb: string;
  onSubmit(name: string, done: () => void): void;
}): ReactNode {
  const [name, setName] = useState("");
  return (
    <form action={() => props.onSubmit(name, () => setName(""))} className="flex max-w-lg gap-2">
      <input
        aria-label={props.label}
        placeholder={props.label}
        className="field"
        required
        maxLength={100}
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      <Button type="submit">{props.verb}</Button>
    </form>
  );
}

/** A link or a token, shown this once. */
export function Secret({ name, text, children }: { name: string; text: string; children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-col gap-1 rounded-xl border bg-panel py-2 pr-2 pl-4">
      <div className="flex items-center gap-2">
        <output aria-label={name} className="min-w-0 flex-1 select-all break-all font-mono text-[0.8125rem]">
          {text}
        </output>
        <CopyButton text={text} label={`Copy the ${name.toLowerCase()}`} />
      </div>
      <Hint>{children}</Hint>
    </div>
  );
}

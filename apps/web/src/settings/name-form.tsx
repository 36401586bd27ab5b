import { type ReactNode, useState } from "react";
import { Button } from "../ui/button.tsx";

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

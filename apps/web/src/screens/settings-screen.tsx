import { useAction, useRead, useRejoin } from "@rejoin/react";
import type { ReactNode } from "react";
import { THEME_KEY } from "../lib/theme.ts";
import { useStoredText } from "../lib/use-stored-text.ts";
import { Header } from "../shell/shell.tsx";
import { Button } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { ModelForm } from "./model-form.tsx";

const THEMES = { "": "Match the system", light: "Light", dark: "Dark" };

const SHORTCUTS = {
  Enter: "Send",
  "Shift Enter": "New line",
  Esc: "Stop the answer, from the composer",
  "Ctrl/⌘ Shift O": "New chat",
};

export function SettingsScreen(): ReactNode {
  const { connection } = useRejoin();
  const model = useRead("getModelSettings");
  const signOut = useAction("signOut");
  return (
    <>
      <Header title="Settings" />
      <div className="overflow-y-auto">
        <div className="column divide-y">
          <Section title="Model">
            {model.data ? <ModelForm settings={model.data} /> : <ErrorText error={model.error} />}
          </Section>
          <Section title="Appearance">
            <ThemePicker />
          </Section>
          <Section title="Keyboard">
            <dl className="grid grid-cols-[auto_1fr] gap-x-6 gap-y-2 text-sm">
              {Object.entries(SHORTCUTS).map(([keys, effect]) => (
                <div key={keys} className="contents">
                  <dt className="font-medium">{keys}</dt>
                  <dd className="text-muted">{effect}</dd>
                </div>
              ))}
            </dl>
          </Section>
          <Section title="This device">
            <Button
              className="self-start"
              onClick={() => signOut.mutate({}, { onSuccess: () => connection.stop("signed-out") })}
            >
              Sign out
            </Button>
            <ErrorText error={signOut.error} />
          </Section>
        </div>
      </div>
    </>
  );
}

function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="flex flex-col gap-3 py-7">
      <h2 className="font-semibold">{title}</h2>
      {children}
    </section>
  );
}

function ThemePicker(): ReactNode {
  const [theme, saveTheme] = useStoredText(THEME_KEY);
  const choose = (next: string): void => {
    saveTheme(next);
    document.documentElement.dataset.theme = next;
  };
  return (
    <div role="radiogroup" aria-label="Theme" className="flex flex-wrap gap-x-6">
      {Object.entries(THEMES).map(([value, label]) => (
        <label key={value} className="flex min-h-8 items-center gap-2 text-sm pointer-coarse:min-h-11">
          <input
            type="radio"
            name="theme"
            className="accent-accent"
            checked={theme === value}
            onChange={() => choose(value)}
          />
          {label}
        </label>
      ))}
    </div>
  );
}

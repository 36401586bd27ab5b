import { useRead } from "@rejoin/react";
import type { ReactNode } from "react";
import { useSession } from "../lib/session.ts";
import { THEME_KEY } from "../lib/theme.ts";
import { useStoredText } from "../lib/use-stored-text.ts";
import { CodingAgentsSection } from "../settings/coding-agents-section.tsx";
import { DevicesSection, TokensSection } from "../settings/credentials-sections.tsx";
import { ModelForm } from "../settings/model-form.tsx";
import { Section } from "../settings/parts.tsx";
import { PeopleSection } from "../settings/people-section.tsx";
import { PluginsSection } from "../settings/plugins-section.tsx";
import { StartingSection } from "../settings/starting-section.tsx";
import { TranscriptsSection } from "../settings/transcripts-section.tsx";
import { Header } from "../shell/shell.tsx";
import { ErrorText } from "../ui/notices.tsx";

const THEMES = { "": "Match the system", light: "Light", dark: "Dark" };

const SHORTCUTS = {
  Enter: "Send",
  "Shift Enter": "New line",
  Esc: "Stop the answer, from the composer",
  "Ctrl/⌘ K": "Search",
  "Ctrl/⌘ Shift O": "New chat",
};

export function SettingsScreen(): ReactNode {
  const session = useSession();
  return (
    <>
      <Header title="Settings" />
      <div className="overflow-y-auto">
        <div className="column divide-y">
          {session?.isOwner && (
            <>
              <ModelSection />
              <CodingAgentsSection />
              <TranscriptsSection />
              <StartingSection />
              <PluginsSection />
              <PeopleSection session={session} />
            </>
          )}
          {session && <DevicesSection session={session} />}
          {session && <TokensSection session={session} />}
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
        </div>
      </div>
    </>
  );
}

function ModelSection(): ReactNode {
  const { data, error } = useRead("getModelSettings");
  return <Section title="Model">{data ? <ModelForm settings={data} /> : <ErrorText error={error} />}</Section>;
}

function ThemePicker(): ReactNode {
  const [theme, choose] = useStoredText(THEME_KEY);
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

import type { ReactNode } from "react";
import { useSession } from "../lib/session.ts";
import { THEME_KEY } from "../lib/theme.ts";
import { useStoredText } from "../lib/use-stored-text.ts";
import { ArchivesSection } from "./archives-section.tsx";
import { CodingAgentsSection } from "./coding-agents-section.tsx";
import { DevicesSection, TokensSection } from "./credentials-sections.tsx";
import { MachinesSection } from "./machines-section.tsx";
import { ModelSection } from "./model-section.tsx";
import { NotificationsSection } from "./notifications-section.tsx";
import { PeopleSection } from "./people-section.tsx";
import { PluginsSection } from "./plugins-section.tsx";
import { Section } from "./section.tsx";
import { StartingSection } from "./starting-section.tsx";
import { StorageSection } from "./storage.tsx";
import { TranscriptsSection } from "./transcripts-section.tsx";

const THEMES = { "": "Match the system", light: "Light", dark: "Dark" };

const SHORTCUTS = {
  Enter: "Send",
  "Shift Enter": "New line",
  Esc: "Stop the answer, from the composer",
  "Ctrl/⌘ K": "Search",
  "Ctrl/⌘ Shift O": "New chat",
};

export function Sections(): ReactNode {
  const session = useSession();
  return (
    <div className="column divide-y">
      {session?.isOwner && (
        <>
          <ModelSection />
          <MachinesSection />
          <CodingAgentsSection />
          <TranscriptsSection />
          <ArchivesSection />
          <StartingSection />
          <PluginsSection />
          <PeopleSection session={session} />
        </>
      )}
      {session && !session.isOwner && <StorageSection />}
      <NotificationsSection />
      <DevicesSection />
      {session && <TokensSection />}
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
  );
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

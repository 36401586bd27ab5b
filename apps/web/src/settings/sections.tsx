import type { ReactNode } from "react";
import { useSession } from "../lib/session.ts";
import { THEME_KEY } from "../lib/theme.ts";
import { useStoredText } from "../lib/use-stored-text.ts";
import { Facts } from "../ui/facts.tsx";
import { Radios } from "../ui/radios.tsx";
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
        <Facts facts={SHORTCUTS} />
      </Section>
    </div>
  );
}

function ThemePicker(): ReactNode {
  const [theme, choose] = useStoredText(THEME_KEY);
  return (
    <Radios
      label="Theme"
      choices={Object.entries(THEMES)}
      chosen={theme}
      onChoose={choose}
      className="flex flex-wrap gap-x-6"
    />
  );
}

import { projectNameOf, type RouteReply } from "@rejoin/protocol";
import type { ListFilter } from "@rejoin/react";
import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { useStoredText } from "../lib/use-stored-text.ts";
import { projectLabels } from "../lib/words.ts";
import { ROW } from "../ui/row.ts";
import { Attention } from "./attention.tsx";
import { ConversationList } from "./conversation-list.tsx";
import { useRecentConversations } from "./use-recent-conversations.ts";

/** Each open group is a read of its own, so only the latest few start open. */
const OPEN_AT_FIRST = 4;
const ROWS_AT_A_TIME = 8;

type Project = RouteReply<"listProjects">["projects"][number];

export function ProjectGroups({ projects, filter }: { projects: Project[]; filter: ListFilter }): ReactNode {
  const labels = projectLabels(projects.map(({ name }) => name));
  return projects.map((project, index) => (
    <Group
      key={project.name}
      project={project}
      label={labels[index] ?? ""}
      filter={filter}
      startsOpen={index < OPEN_AT_FIRST}
    />
  ));
}

function Group({
  project,
  label,
  filter,
  startsOpen,
}: {
  project: Project;
  label: string;
  filter: ListFilter;
  startsOpen: boolean;
}): ReactNode {
  const [choice, choose] = useStoredText(`rejoin.project ${project.name}`);
  const recent = useRecentConversations()?.filter((conversation) => projectNameOf(conversation) === project.name) ?? [];
  const isOpen = choice ? choice === "open" : startsOpen;
  return (
    <section aria-label={label} className="pt-1.5">
      <h2>
        <button
          type="button"
          aria-expanded={isOpen}
          title={project.name}
          onClick={() => choose(isOpen ? "closed" : "open")}
          className={`${ROW} group gap-1.5! font-medium text-muted text-xs!`}
        >
          <span className="truncate">{label}</span>
          <ChevronRight className="size-3 shrink-0 transition-transform group-aria-expanded:rotate-90" />
          <span className="ml-auto flex items-center gap-2 font-normal tabular-nums">
            {isOpen || <Attention among={recent} />}
            {project.conversations}
          </span>
        </button>
      </h2>
      {isOpen && <ConversationList filter={{ ...filter, project: project.name, limit: ROWS_AT_A_TIME }} />}
    </section>
  );
}

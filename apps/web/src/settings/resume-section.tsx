import { useAction, useRead } from "@rejoin/react";
import type { ReactNode } from "react";
import { Button } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { Item, Items, Section } from "./parts.tsx";

export function ResumeSection(): ReactNode {
  const { data, error } = useRead("getPreferences");
  const change = useAction("setPreferences", ["getPreferences"]);
  return (
    <Section title="Starting">
      <Items>
        {data && (
          <Item
            name={`Auto-resume is ${data.autoResume ? "on" : "off"}`}
            detail="Opens the latest conversation of the folder that the server was started in, instead of a new chat."
          >
            <Button onClick={() => change.mutate({ autoResume: !data.autoResume })}>
              {data.autoResume ? "Turn off" : "Turn on"}
            </Button>
          </Item>
        )}
      </Items>
      <ErrorText error={error ?? change.error} />
    </Section>
  );
}

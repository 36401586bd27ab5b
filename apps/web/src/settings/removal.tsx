import type { RouteArguments, RouteName } from "@rejoin/protocol";
import { type PlainRead, useAction } from "@rejoin/react";
import type { ReactNode } from "react";
import { Question } from "../ui/question.tsx";

interface RemovalProps<Name extends RouteName> {
  title: string;
  verb: string;
  route: Name;
  input: RouteArguments<Name>;
  /** The list that it is removed from. */
  outdates: PlainRead;
  onClose(): void;
  /** What will follow from it. */
  children: ReactNode;
}

/** Asks before something is removed for good. The action is its own, so an error is not shown in the next question. */
export function Removal<Name extends RouteName>(props: RemovalProps<Name>): ReactNode {
  const { route, input, outdates, children, ...question } = props;
  const removal = useAction(route, [outdates]);
  const remove = (): void => removal.mutate(input, { onSuccess: question.onClose });
  return (
    <Question {...question} tone="danger" action={removal} onConfirm={remove}>
      <p className="text-muted">{children}</p>
    </Question>
  );
}

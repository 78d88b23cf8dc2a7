// Offers the side question. All but this is loaded when one is first asked.

import { MessageCircleQuestion } from "lucide-react";
import { lazy, type ReactNode } from "react";
import { useActions } from "../state/actions.ts";
import { useConnection } from "../state/connection.ts";
import { useSession } from "../state/sessions.ts";
import { useThreads } from "./threads.ts";

const SideCard = lazy(() => import("./SideCard.tsx"));

export function SideQuestion({ session }: { session: string }): ReactNode {
  const connection = useConnection();
  const thread = useThreads((threads) => threads[connection.keyOf(session)]);
  useActions([
    {
      title: "Ask a side question",
      icon: MessageCircleQuestion,
      keys: "mod+shift+b",
      command: "btw",
      argument: "question",
      enabled: !useSession(session)?.parent,
      run: async (question) => (await import("./asking.ts")).sideQuestionsOf(connection, session).open(question),
    },
  ]);
  return thread?.open && <SideCard key={session} session={session} thread={thread} />;
}

import { rejoinPublicUrl } from "@/lib/rejoin";
import { Reader } from "./reader";

export default async function ReaderPage({ params }: PageProps<"/reader/[id]">) {
  return <Reader id={(await params).id} url={rejoinPublicUrl} />;
}

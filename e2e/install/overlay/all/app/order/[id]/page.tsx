// `order.tsx` is written from the docs.
import { rejoinPublicUrl } from "@/lib/rejoin";
import { Order } from "./order";

export default async function OrderPage({ params }: PageProps<"/order/[id]">) {
  return <Order id={(await params).id} url={rejoinPublicUrl} />;
}

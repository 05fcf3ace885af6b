import type { VNode } from "preact";
import { type LaneStatus, type Preview, reachInWords } from "../../../shared/features/previews.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { RowText } from "../../ui/option.tsx";
import { useAction } from "../../ui/use-action.ts";
import type { LocalAddress } from "./addresses.ts";
import { publish, usePreviews } from "./publishing.ts";

const MOST_OFFERS = 3;

interface OffersProps {
  conversationId: string;
  addresses: LocalAddress[];
}

/** Offers to publish the localhost addresses of a reply, which a phone cannot open. */
export function Offers({ conversationId, addresses }: OffersProps): VNode {
  const { value } = usePreviews(conversationId);
  return (
    <ul class="group">
      {addresses.slice(0, MOST_OFFERS).map((address) => (
        <Offer
          key={address.port}
          conversationId={conversationId}
          address={address}
          status={value?.status}
          link={value?.previews.find(({ port }) => port === address.port)?.link}
        />
      ))}
    </ul>
  );
}

interface OfferProps {
  conversationId: string;
  address: LocalAddress;
  status?: LaneStatus;
  link?: Preview["link"];
}

function Offer({ conversationId, address: { port, page }, status, link }: OfferProps): VNode | null {
  const relay = useRelay();
  const { run, busy, problem } = useAction();
  const name = `localhost:${port}`;

  // The preview's card already links to the site's root.
  if (link && page === "") return null;
  if (link) {
    return (
      <li class="row">
        <RowText title={`${name}/${page}`}>Published</RowText>
        <a class="button plain" href={link.url + page} target="_blank" rel="noreferrer">
          Open
        </a>
      </li>
    );
  }
  if (status && !status.running) {
    return (
      <li class="row">
        <RowText title={name}>Turn on previews to open it from here</RowText>
        <a class="button plain" href={relay.link("/settings/previews")}>
          Set up
        </a>
      </li>
    );
  }
  return (
    <li class="row wraps">
      <RowText title={name}>
        {status ? reachInWords[status.reach] : "Makes a link that needs no sign-in"}
      </RowText>
      <button
        type="button"
        class="button plain"
        aria-label={`Publish ${name}`}
        disabled={busy}
        onClick={() => run(() => publish(relay, conversationId, { port }))}
      >
        Publish
      </button>
      <Problem>{problem}</Problem>
    </li>
  );
}

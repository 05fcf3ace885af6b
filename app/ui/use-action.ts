import { useState } from "preact/hooks";
import { messageOf } from "../../shared/http/errors.ts";

export interface Action {
  /** Never rejects: a failure becomes `problem`. */
  run(work: () => Promise<unknown>): Promise<void>;
  busy: boolean;
  problem?: string;
}

/** The progress and the failure of something that the owner set off. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ busy: false });

  async function run(work: () => Promise<unknown>): Promise<void> {
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, problem: messageOf(error) });
    }
  }

  return { ...state, run };
}

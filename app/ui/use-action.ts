import { useState } from "preact/hooks";
import { messageOf } from "../../shared/http/errors.ts";

/** The progress and the failure of something that the owner started, such as saving a form. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; problem?: string }>({ busy: false });

  /** Never rejects: a failure becomes `problem`. */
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

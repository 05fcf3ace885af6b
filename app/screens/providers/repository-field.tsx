import type { VNode } from "preact";
import { verbatim } from "../../ui/form.tsx";

/** Where an agent works that has no folder here. The value is `repository#branch`. */
export function RepositoryField({
  value,
  onChange,
}: {
  value: string;
  onChange(value: string): void;
}): VNode {
  const [repository = "", ...rest] = value.split("#");
  const branch = rest.join("#");
  const change = (name: string, checkout: string): void => onChange(checkout ? `${name}#${checkout}` : name);
  return (
    <div class="stack">
      <label class="field">
        GitHub repository
        <input
          {...verbatim}
          placeholder="owner/name"
          value={repository}
          onInput={(event) => change(event.currentTarget.value, branch)}
        />
      </label>
      <label class="field">
        Branch
        <input
          {...verbatim}
          placeholder="Its default branch"
          value={branch}
          onInput={(event) => change(repository, event.currentTarget.value)}
        />
      </label>
    </div>
  );
}

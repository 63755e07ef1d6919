import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { useAnswer } from '../asking.ts'
import { amend, type Filters } from '../route.ts'
import { STATES } from '../states.tsx'

const FOLLOWING = { follows: { restMs: 10_000 } }

interface Props {
  name: keyof Filters
  label: string
  filters: Filters
  choices?: readonly string[]
}

function Pick({ name, label, filters, choices = [] }: Props) {
  const value = filters[name] ?? ''
  return (
    <select
      aria-label={label}
      value={value}
      onChange={(event) => amend({ [name]: event.currentTarget.value || undefined })}
    >
      <option value="">Any {label.toLowerCase()}</option>
      {[...new Set([...choices, value])].filter(Boolean).map((choice) => (
        <option key={choice} value={choice}>
          {choice}
        </option>
      ))}
    </select>
  )
}

/** What is typed applies on Enter, when it is one of the choices, and when it is cleared. */
function Typed({ name, label, filters, choices = [] }: Props) {
  const apply = (value: string) => value === (filters[name] ?? '') || amend({ [name]: value || undefined })
  const input = useRef<HTMLInputElement>(null)
  useLayoutEffect(() => {
    if (input.current) input.current.value = filters[name] ?? ''
  }, [filters[name]])
  return (
    <>
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        list={`${name}-choices`}
        spellcheck={false}
        onInput={({ currentTarget: { value } }) => ['', ...choices].includes(value) && apply(value)}
        onChange={(event) => apply(event.currentTarget.value.trim())}
      />
      <datalist id={`${name}-choices`}>
        {choices.map((choice) => (
          <option key={choice} value={choice} />
        ))}
      </datalist>
    </>
  )
}

/** It offers what the latest sessions have, once `isListed`. A look at every session waits until a filter is in use. */
export function FilterBar({ filters, isListed }: { filters: Filters; isListed: boolean }) {
  const wasListed = useRef(false)
  wasListed.current ||= isListed
  const [isInUse, setInUse] = useState(false)
  const latest = useAnswer('choices', wasListed.current ? { latest: true } : undefined, FOLLOWING).answer
  const answer = useAnswer('choices', isInUse ? {} : undefined).answer ?? latest
  return (
    <search
      class="filters"
      aria-label="Filters"
      onFocusIn={() => setInUse(true)}
      onFocusOut={(event) => setInUse(event.currentTarget.contains(event.relatedTarget as Node))}
    >
      <Pick name="agent" label="Agent" filters={filters} choices={answer?.agents} />
      <Pick name="state" label="State" filters={filters} choices={STATES} />
      <Typed name="cwd" label="Directory" filters={filters} choices={answer?.directories} />
      <Typed name="label" label="Label" filters={filters} choices={answer?.labels} />
    </search>
  )
}

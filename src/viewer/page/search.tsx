import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import { type Asked, coalesced, failureOf, pause } from './asking.ts'
import { ask } from './connection.ts'
import { age, counted } from './format.ts'
import { amend, currentRoute, sessionHref } from './route.ts'
import type { Answers, Hit } from './wire.ts'

const TYPING_MS = 100

interface Wanted {
  words: string
  hasOutput: boolean
}

export function openSearch(): void {
  if (currentRoute().search !== undefined) return
  amend({ search: '' })
  history.replaceState({ isOpenedHere: true }, '')
}

/** A search that led nowhere leaves no step for Back. */
function closeSearch(): void {
  if (history.state?.isOpenedHere) history.back()
  else amend({ search: undefined, output: undefined }, { replaces: true })
}

/** Searches for what was typed last, one search at a time. The hits before stay until there are new ones. */
function useHits({ words, hasOutput }: Wanted): Asked<Answers['search']> & { isBusy: boolean } {
  const wanted = useRef({ words, hasOutput })
  wanted.current = { words, hasOutput }
  const [found, setFound] = useState<Asked<Answers['search']> & Partial<Wanted>>({})
  const run = useMemo(
    () =>
      coalesced(async () => {
        await pause(TYPING_MS)
        const now = wanted.current
        try {
          const answer = now.words.trim() ? await ask('search', { words: now.words, output: now.hasOutput }) : undefined
          setFound({ ...now, answer })
        } catch (error) {
          setFound({ ...now, failure: failureOf(error) })
        }
      }),
    [],
  )
  useEffect(run, [words, hasOutput])
  return { ...found, isBusy: words.trim() !== '' && (found.words !== words || found.hasOutput !== hasOutput) }
}

function Snippet({ snippet, highlights }: Hit) {
  const edges = [0, ...highlights.flat(), snippet.length]
  const parts = edges.slice(1).map((end, index) => snippet.slice(edges[index], end))
  return <span class="snippet">{parts.map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part))}</span>
}

/** The words as the session spells them, which may differ from the typed ones in width or accents. */
function hrefOfHit({ id, seq, role, snippet, highlights }: Hit, words: string): string {
  const typed = words.trim().split(/\s+/)
  // The snippet's end may cut a word short.
  const whole = highlights.filter(([start, end]) => typed.some(({ length }) => length === end - start))
  const spelled = new Set([...typed, ...whole.map((range) => snippet.slice(...range))])
  return sessionHref(id, role === 'title' ? {} : { at: String(seq), words: [...spelled].join(' ') })
}

function summaryOf({ hits, hasMore }: Answers['search']): string {
  if (hasMore) return `The best ${hits.length} hits. Add a word to narrow them`
  return hits.length > 0 ? `${counted(hits.length, 'hit')}, the best first` : 'Nothing holds all of these words'
}

export function Search({ words, hasOutput }: Wanted) {
  const dialog = useRef<HTMLDialogElement>(null)
  const { answer, failure, isBusy } = useHits({ words, hasOutput })
  const hits = answer?.hits ?? []
  const [chosen, setChosen] = useState(0)
  const [isEntered, setEntered] = useState(false)
  const hit = hits[chosen]
  useLayoutEffect(() => dialog.current?.showModal(), [])
  useLayoutEffect(() => setChosen(0), [answer])
  useEffect(() => void document.getElementById(`hit-${chosen}`)?.scrollIntoView({ block: 'nearest' }), [chosen])
  // Enter may come before the hits for what was typed.
  useEffect(() => {
    if (!isEntered || isBusy) return
    setEntered(false)
    document.getElementById(`hit-${chosen}`)?.click()
  })

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key]
    if (step === undefined || event.isComposing) return
    event.preventDefault()
    if (step === 0) setEntered(true)
    else setChosen((chosen + step + hits.length) % hits.length || 0)
  }

  const summary = answer ? summaryOf(answer) : ''
  const damaged = answer?.unreadable ? `. ${counted(answer.unreadable.length, 'damaged session')} searched in part` : ''
  return (
    <dialog ref={dialog} class="search" aria-label="Search" closedby="any" onClose={closeSearch}>
      <input
        type="text"
        role="combobox"
        aria-label="Search all sessions"
        aria-expanded={hits.length > 0}
        aria-controls="hits"
        aria-activedescendant={hit && `hit-${chosen}`}
        placeholder="Search titles, messages and tool calls"
        autocomplete="off"
        spellcheck={false}
        value={words}
        onInput={(event) => amend({ search: event.currentTarget.value }, { replaces: true })}
        onKeyDown={onKeyDown}
      />
      <div id="hits" role="listbox" aria-label="Hits" hidden={hits.length === 0}>
        {hits.map((each, index) => (
          <a
            key={index}
            id={`hit-${index}`}
            role="option"
            aria-selected={index === chosen}
            href={hrefOfHit(each, words)}
          >
            <span class="where">
              <b>{each.title ?? each.id}</b>
              <span>
                {each.role} · {age(each.time)}
              </span>
            </span>
            <Snippet {...each} />
          </a>
        ))}
      </div>
      <div class="foot">
        <span role="status">
          {isBusy ? (
            <>
              Searching… <span class="later">The first search builds the index.</span>
            </>
          ) : (
            (failure ?? (summary + damaged || '↑ ↓ to choose, Enter to open, Esc to close'))
          )}
        </span>
        <label>
          <input
            type="checkbox"
            checked={hasOutput}
            onChange={() => amend({ output: hasOutput ? undefined : '1' }, { replaces: true })}
          />
          Tool output too
        </label>
      </div>
    </dialog>
  )
}

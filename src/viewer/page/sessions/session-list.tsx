import { useCallback, useEffect, useMemo, useRef } from 'preact/hooks'
import { useModel } from '../asking.ts'
import { exact } from '../format.ts'
import type { Filters } from '../route.ts'
import { useVirtual } from '../virtual.ts'
import { FilterBar } from './filter-bar.tsx'
import { Listing } from './listing.ts'
import { SessionRow } from './session-row.tsx'

const ROW_PX = { session: 58, more: 34 }
const DEEPEST = 4
/** The next page is asked for while so many rows are left. */
const AHEAD = 40

/** j and k move from row to row, from anywhere. So do the arrows, unless something else has the focus. */
function moveFocus(event: KeyboardEvent, scroller: HTMLElement | null): void {
  const focused = document.activeElement
  const hasArrows = focused === document.body || scroller?.contains(focused)
  const step = { j: 1, k: -1, ...(hasArrows && { ArrowDown: 1, ArrowUp: -1 }) }[event.key]
  if (!step || event.ctrlKey || event.metaKey || event.altKey || focused?.matches('input, select')) return
  const rows = [...(scroller?.querySelectorAll<HTMLElement>('.row') ?? [])]
  const current = rows.find((row) => row === focused) ?? rows.find((row) => row.ariaCurrent === 'true')
  const next = current ? rows[rows.indexOf(current) + step] : rows[0]
  next?.focus({ preventScroll: true })
  next?.scrollIntoView({ block: 'nearest' })
  event.preventDefault()
}

function EmptyStore() {
  return (
    <div class="empty">
      <h2>No sessions yet</h2>
      <p>Keep those of Claude Code, Codex, pi and dsh on this machine:</p>
      <pre>turnkeep archive</pre>
      <p>Or bring in a file, a folder or another store:</p>
      <pre>turnkeep import SOURCE</pre>
      <p>If you gave this viewer a --store, give them the same. Sessions show here as they arrive.</p>
    </div>
  )
}

export function SessionList({ filters, openId }: { filters: Filters; openId: string | undefined }) {
  const filtersKey = JSON.stringify(filters)
  const listing = useModel(filtersKey, (render) => new Listing(filters, render))
  const { rows, cursor, failure } = listing
  const scroller = useRef<HTMLDivElement>(null)
  const virtual = useVirtual({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: (index) => ROW_PX[rows[index]?.kind ?? 'session'],
    overscan: 6,
    // A new session shows at the top, and moves nothing for a reader who is further down.
    anchorTo: scroller.current?.scrollTop ? 'end' : 'start',
    scrollEndThreshold: -1,
  })
  const shown = virtual.getVirtualItems().map((item) => ({ item, row: rows[item.index] }))
  const ids = shown.flatMap(({ row }) => (row?.kind === 'session' ? row.session.header.id : []))
  const isNearEnd = (shown.at(-1)?.item.index ?? 0) + AHEAD > rows.length
  useEffect(() => listing.show(ids), [listing, JSON.stringify(ids)])
  useEffect(() => void (isNearEnd && listing.loadMore()), [listing, isNearEnd, cursor])
  const openIndex = useMemo(
    () => rows.findIndex((row) => row.kind === 'session' && row.session.header.id === openId),
    [rows, openId],
  )
  useEffect(() => void (openIndex >= 0 && virtual.scrollToIndex(openIndex)), [openId, openIndex >= 0])
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => moveFocus(event, scroller.current)
    addEventListener('keydown', onKey)
    return () => removeEventListener('keydown', onKey)
  }, [])

  const isDone = listing.location !== undefined && cursor === undefined
  const isFiltered = Object.keys(filters).length > 0
  const isEmptyStore = isDone && rows.length === 0 && !isFiltered
  return (
    <section class="sessions" aria-label="Sessions">
      {openId === undefined && <h1 class="unseen">Sessions</h1>}
      {!isEmptyStore && <FilterBar filters={filters} isListed={listing.descriptions.size > 0 || isDone} />}
      <div class="scroller" ref={scroller}>
        {failure && <p class="problem">{failure}</p>}
        {[...listing.unreadable].map(([key, { id, location, reason }]) => (
          <p key={key} class="problem">
            {id ?? location} is damaged: {reason}. Run <code>turnkeep verify</code>.
          </p>
        ))}
        <ul style={{ height: `${virtual.getTotalSize()}px` }}>
          {shown.map(({ item, row }) => (
            <li
              key={item.key}
              data-index={item.index}
              data-depth={Math.min(row?.depth ?? 0, DEEPEST)}
              style={{ height: `${item.size}px`, transform: `translateY(${item.start}px)` }}
            >
              {row?.kind === 'session' && (
                <SessionRow session={row.session} listing={listing} isOpen={row.session.header.id === openId} />
              )}
              {row?.kind === 'more' && (
                <button type="button" class="row more" onClick={() => listing.unfold(row.parent)}>
                  Show {exact(row.count)} more
                </button>
              )}
            </li>
          ))}
        </ul>
        {isEmptyStore && <EmptyStore />}
        {isDone && isFiltered && rows.length === 0 && <p class="aside">No session matches these filters.</p>}
        {isDone && rows.length > 0 && <p class="aside location">{listing.location}</p>}
        {!isDone && !failure && <p class="aside later">Looking for sessions…</p>}
      </div>
    </section>
  )
}

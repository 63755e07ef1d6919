import type { RefObject } from 'preact'
import { useLayoutEffect, useMemo } from 'preact/hooks'
import type { Entry } from './entry.ts'

/** A reader who is this near the end stays at the end. */
export const END_PX = 40

/** Keeps a reader who is at the end there, when the entries change or the heading takes more room. */
export function useStayAtEnd(
  scroller: RefObject<HTMLElement | null>,
  entries: Entry[],
  isOn: boolean,
  toEnd: () => void,
): void {
  const isAtEnd = (slack = 0) => {
    // Reading a size makes the browser lay the page out.
    if (!isOn) return false
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = scroller.current ?? {}
    return scrollHeight - scrollTop - clientHeight <= END_PX + slack
  }
  // This runs while the page still has the entries before.
  const wasAtEnd = useMemo(isAtEnd, [entries])
  useLayoutEffect(() => void (wasAtEnd && toEnd()), [entries])
  useLayoutEffect(() => {
    const element = scroller.current
    if (!element) return
    let height = element.clientHeight
    const observer = new ResizeObserver(() => {
      if (element.clientHeight < height && isAtEnd(height - element.clientHeight)) toEnd()
      height = element.clientHeight
    })
    observer.observe(element)
    return () => observer.disconnect()
  }, [isOn])
}

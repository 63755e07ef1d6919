import { quote } from '../model/errors.ts'
import type { Problem } from '../transfer/verify.ts'
import { oneLine } from './terminal/text.ts'

export function problemLine({ session, seq, reason, advice }: Problem): string {
  const subject = session === undefined ? 'The store' : `Session ${quote(session)}`
  return `${subject}${seq === undefined ? '' : `, at seq ${seq}`}: ${oneLine(reason)}. ${advice}`
}

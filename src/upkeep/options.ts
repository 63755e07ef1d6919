// A mistyped value must never widen what is removed or changed.
import { invalid } from '../model/validate.ts'

export function checkFolder(name: string, path: unknown): void {
  if (typeof path !== 'string' || path === '') throw invalid(`${name} must be a path, such as '/home/me/project'.`)
}

export function checkFlag(name: string, value: unknown): void {
  if (value !== undefined && typeof value !== 'boolean') throw invalid(`The option ${name} must be true or false.`)
}

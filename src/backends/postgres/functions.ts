// The functions that change the tables. A write is one call, so it needs one round trip.

// A write is an object in JSON. Its blocks are places in one bytea, which travels in binary.
export const FUNCTIONS_1 = `
CREATE FUNCTION unpack_blocks(places jsonb, packed bytea) RETURNS TABLE (start bigint, bytes bytea)
LANGUAGE sql IMMUTABLE AS $$
  SELECT p.start, substring(packed FROM p.at + 1 FOR p.size)
  FROM jsonb_to_recordset(places) p(start bigint, at integer, size integer)
$$;

-- Null if the lease was taken, else its holder. A live lease is not locked, so asking never delays its holder.
CREATE FUNCTION take_lease(wanted text, new_epoch uuid, new_owner text, length interval) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE holder text;
BEGIN
  LOOP
    SELECT owner INTO holder FROM leases WHERE id = wanted AND epoch <> new_epoch AND expires_at > clock_timestamp();
    IF FOUND THEN RETURN holder; END IF;
    INSERT INTO leases AS l VALUES (wanted, new_epoch, 0, new_owner, length, clock_timestamp() + length)
    ON CONFLICT (id) DO UPDATE
    SET epoch = new_epoch, serial = CASE WHEN l.epoch = new_epoch THEN l.serial ELSE 0 END,
        owner = new_owner, duration = length, expires_at = clock_timestamp() + length
    WHERE l.epoch = new_epoch OR l.expires_at <= clock_timestamp();
    IF FOUND THEN RETURN NULL; END IF;
  END LOOP;
END $$;

-- Keeps takers out until the commit. The serial shuts out an earlier write that was given up and is still on its way.
CREATE FUNCTION hold_lease(fence jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  UPDATE leases SET serial = (fence->>'serial')::bigint, expires_at = clock_timestamp() + duration
  WHERE id = fence->>'id' AND epoch = (fence->>'epoch')::uuid AND serial <= (fence->>'serial')::bigint;
  RETURN FOUND;
END $$;

-- Gives the ordinals of the writes whose lease held, and whether each found the head that it expected.
-- The plan is kept, so it must not be one that only suits the empty tables of a new store.
CREATE FUNCTION append_blocks(writes jsonb, packed bytea) RETURNS TABLE (ordinal integer, is_stored boolean)
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off
SET enable_mergejoin = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
  RETURN QUERY WITH held AS (
    UPDATE leases l SET serial = w.serial, expires_at = clock_timestamp() + l.duration
    FROM jsonb_to_recordset(writes) w(n integer, id text, epoch uuid, serial bigint, log bigint, expected bigint,
      head bigint, "updatedAt" bigint, checksum bigint, summary text, places jsonb)
    WHERE l.id = w.id AND l.epoch = w.epoch AND l.serial <= w.serial
    RETURNING w.*
  ), moved AS (
    UPDATE logs l
    SET head = w.head, updated_at = w."updatedAt", checksum = w.checksum, summary = coalesce(w.summary, l.summary)
    FROM held w WHERE l.log = w.log AND l.checksum = w.expected AND l.id IS NOT DISTINCT FROM w.id
    RETURNING w.n, w.log, w.places
  ), stored AS (
    INSERT INTO loose_blocks SELECT w.log, b.start, b.bytes FROM moved w, unpack_blocks(w.places, packed) b
  )
  SELECT n, n IN (SELECT n FROM moved) FROM held;
END $$;

-- Takes the id from a log, and drops what no fork inherits. If that is all of it, its base may be next.
-- Each log is locked before its forks are counted, so of two deletes that race, the later sees the earlier.
CREATE FUNCTION drop_log(doomed bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE here record; needed bigint;
BEGIN
  PERFORM FROM logs WHERE log = doomed FOR UPDATE;
  UPDATE logs SET id = NULL, cwd = NULL, parent = NULL, header = NULL, summary = NULL WHERE log = doomed;
  LOOP
    SELECT id, base INTO here FROM logs WHERE log = doomed FOR UPDATE;
    EXIT WHEN NOT FOUND OR here.id IS NOT NULL;
    SELECT max(base_end) INTO needed FROM logs WHERE base = doomed;
    DELETE FROM loose_blocks WHERE log = doomed AND start >= coalesce(needed, 0);
    DELETE FROM sealed_blocks WHERE log = doomed AND start >= coalesce(needed, 0);
    EXIT WHEN needed IS NOT NULL;
    DELETE FROM logs WHERE log = doomed;
    doomed := here.base;
  END LOOP;
END $$;

CREATE FUNCTION create_log(w jsonb, packed bytea, OUT outcome text, OUT new_log bigint) LANGUAGE plpgsql AS $$
DECLARE source bigint := w#>>'{source,log}'; replaced bigint;
BEGIN
  IF NOT hold_lease(w) THEN outcome := 'lost'; RETURN; END IF;
  SELECT log INTO replaced FROM sessions WHERE id = w->>'id';
  IF FOUND AND replaced IS DISTINCT FROM source THEN outcome := 'exists'; RETURN; END IF;
  IF source IS NOT NULL THEN
    -- While this lock is held the source cannot be deleted, and so neither can anything that it inherits.
    PERFORM FROM logs WHERE log = source AND id = w#>>'{source,id}' FOR SHARE;
    IF NOT FOUND THEN outcome := 'sourceGone'; RETURN; END IF;
  END IF;
  INSERT INTO logs (id, salt, head, updated_at, checksum, base, base_end, cwd, parent, header, summary)
  SELECT * FROM jsonb_to_record(w) r(id text, salt bigint, head bigint, "updatedAt" bigint, checksum bigint,
    base bigint, "baseEnd" bigint, cwd text, parent text, text text, summary text)
  RETURNING log INTO new_log;
  INSERT INTO sessions VALUES (w->>'id', new_log) ON CONFLICT (id) DO UPDATE SET log = new_log;
  INSERT INTO loose_blocks SELECT new_log, * FROM unpack_blocks(w->'places', packed);
  IF replaced IS NOT NULL THEN PERFORM drop_log(replaced); END IF;
  outcome := 'stored';
END $$;

-- False if the lease was lost.
CREATE FUNCTION remove_session(fence jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE doomed bigint;
BEGIN
  IF NOT hold_lease(fence) THEN RETURN false; END IF;
  DELETE FROM sessions WHERE id = fence->>'id' RETURNING log INTO doomed;
  IF FOUND THEN PERFORM drop_log(doomed); END IF;
  RETURN true;
END $$;

-- Its locks keep out deletes and other swaps, but not appends. Also true if this very swap was made before.
CREATE FUNCTION swap_blocks(swapped bigint, first_start bigint, first_sum bytea, last_start bigint, last_sum bytea,
  places jsonb, packed bytea) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(hashtextextended(current_schema(), swapped));
  PERFORM FROM logs WHERE log = swapped FOR KEY SHARE;
  IF EXISTS (SELECT FROM blocks WHERE log = swapped AND start = first_start AND substring(bytes FOR 4) = first_sum)
  AND EXISTS (SELECT FROM blocks WHERE log = swapped AND start = last_start AND substring(bytes FOR 4) = last_sum) THEN
    DELETE FROM loose_blocks WHERE log = swapped AND start BETWEEN first_start AND last_start;
    DELETE FROM sealed_blocks WHERE log = swapped AND start BETWEEN first_start AND last_start;
    INSERT INTO sealed_blocks SELECT swapped, * FROM unpack_blocks(places, packed);
    RETURN true;
  END IF;
  RETURN NOT EXISTS (SELECT FROM unpack_blocks(places, packed) b WHERE NOT EXISTS (
    SELECT FROM sealed_blocks s WHERE s.log = swapped AND s.start = b.start AND s.bytes = b.bytes));
END $$;

-- No row if all changes were made. Otherwise none was, and the row says why, and for which id.
CREATE FUNCTION reheader_logs(fences jsonb, changes jsonb) RETURNS TABLE (refusal text, session text)
LANGUAGE plpgsql AS $$
DECLARE fence jsonb; change record; old_id text;
BEGIN
  FOR fence IN SELECT * FROM jsonb_array_elements(fences) LOOP
    session := fence->>'id';
    IF NOT hold_lease(fence) THEN RAISE 'lost'; END IF;
  END LOOP;
  FOR change IN SELECT * FROM jsonb_to_recordset(changes) c(log bigint, id text, cwd text, parent text, text text) LOOP
    session := change.id;
    SELECT id INTO old_id FROM logs WHERE log = change.log FOR NO KEY UPDATE;
    IF old_id IS NULL THEN RAISE 'gone'; END IF;
    DELETE FROM sessions WHERE id = old_id AND log = change.log;
    INSERT INTO sessions VALUES (change.id, change.log) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN RAISE 'exists'; END IF;
    UPDATE logs SET id = change.id, cwd = change.cwd, parent = change.parent, header = change.text WHERE log = change.log;
  END LOOP;
EXCEPTION WHEN raise_exception THEN
  IF SQLERRM NOT IN ('lost', 'gone', 'exists') THEN RAISE; END IF;
  refusal := SQLERRM;
  RETURN NEXT;
END $$;`

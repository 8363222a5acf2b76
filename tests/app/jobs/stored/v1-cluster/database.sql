SELECT pg_catalog.set_config('search_path', '', false);
CREATE TYPE public.procrastinate_job_event_type AS ENUM (
    'deferred',
    'started',
    'deferred_for_retry',
    'failed',
    'succeeded',
    'cancelled',
    'abort_requested',
    'aborted',
    'scheduled',
    'retried'
);
CREATE TYPE public.procrastinate_job_status AS ENUM (
    'todo',
    'doing',
    'succeeded',
    'failed',
    'cancelled',
    'aborting',
    'aborted'
);
CREATE TYPE public.procrastinate_job_to_defer_v1 AS (
	queue_name character varying,
	task_name character varying,
	priority integer,
	lock text,
	queueing_lock text,
	args jsonb,
	scheduled_at timestamp with time zone
);
CREATE FUNCTION public.drawbridge_announce() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM pg_notify('drawbridge_jobs', OLD.id);
    RETURN NULL;
END $$;
CREATE FUNCTION public.procrastinate_cancel_job_v1(job_id bigint, abort boolean, delete_job boolean) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
BEGIN
    IF delete_job THEN
        DELETE FROM procrastinate_jobs
        WHERE id = job_id AND status = 'todo'
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        IF abort THEN
            UPDATE procrastinate_jobs
            SET abort_requested = true,
                status = CASE status
                    WHEN 'todo' THEN 'cancelled'::procrastinate_job_status ELSE status
                END
            WHERE id = job_id AND status IN ('todo', 'doing')
            RETURNING id INTO _job_id;
        ELSE
            UPDATE procrastinate_jobs
            SET status = 'cancelled'::procrastinate_job_status
            WHERE id = job_id AND status = 'todo'
            RETURNING id INTO _job_id;
        END IF;
    END IF;
    RETURN _job_id;
END;
$$;
CREATE FUNCTION public.procrastinate_defer_jobs_v1(jobs public.procrastinate_job_to_defer_v1[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
DECLARE
    job_ids bigint[];
BEGIN
    WITH inserted_jobs AS (
        INSERT INTO procrastinate_jobs (queue_name, task_name, priority, lock, queueing_lock, args, scheduled_at)
        SELECT (job).queue_name,
               (job).task_name,
               (job).priority,
               (job).lock,
               (job).queueing_lock,
               (job).args,
               (job).scheduled_at
        FROM unnest(jobs) AS job
        RETURNING id
    )
    SELECT array_agg(id) FROM inserted_jobs INTO job_ids;
    RETURN job_ids;
END;
$$;
CREATE FUNCTION public.procrastinate_defer_periodic_job_v2(_queue_name character varying, _lock character varying, _queueing_lock character varying, _task_name character varying, _priority integer, _periodic_id character varying, _defer_timestamp bigint, _args jsonb) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
	_job_id bigint;
	_defer_id bigint;
BEGIN
    INSERT
        INTO procrastinate_periodic_defers (task_name, periodic_id, defer_timestamp)
        VALUES (_task_name, _periodic_id, _defer_timestamp)
        ON CONFLICT DO NOTHING
        RETURNING id into _defer_id;
    IF _defer_id IS NULL THEN
        RETURN NULL;
    END IF;
    UPDATE procrastinate_periodic_defers
        SET job_id = (
            SELECT COALESCE((
                SELECT unnest(procrastinate_defer_jobs_v1(
                    ARRAY[
                        ROW(
                            _queue_name,
                            _task_name,
                            _priority,
                            _lock,
                            _queueing_lock,
                            _args,
                            NULL::timestamptz
                        )
                    ]::procrastinate_job_to_defer_v1[]
                ))
            ), NULL)
        )
        WHERE id = _defer_id
        RETURNING job_id INTO _job_id;
    DELETE
        FROM procrastinate_periodic_defers
        USING (
            SELECT id
            FROM procrastinate_periodic_defers
            WHERE procrastinate_periodic_defers.task_name = _task_name
            AND procrastinate_periodic_defers.periodic_id = _periodic_id
            AND procrastinate_periodic_defers.defer_timestamp < _defer_timestamp
            ORDER BY id
            FOR UPDATE
        ) to_delete
        WHERE procrastinate_periodic_defers.id = to_delete.id;
    RETURN _job_id;
END;
$$;
CREATE TABLE public.procrastinate_jobs (
    id bigint NOT NULL,
    queue_name character varying(128) NOT NULL,
    task_name character varying(128) NOT NULL,
    priority integer DEFAULT 0 NOT NULL,
    lock text,
    queueing_lock text,
    args jsonb DEFAULT '{}'::jsonb NOT NULL,
    status public.procrastinate_job_status DEFAULT 'todo'::public.procrastinate_job_status NOT NULL,
    scheduled_at timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    abort_requested boolean DEFAULT false NOT NULL,
    worker_id bigint,
    CONSTRAINT check_not_todo_abort_requested CHECK ((NOT ((status = 'todo'::public.procrastinate_job_status) AND (abort_requested = true))))
);
CREATE FUNCTION public.procrastinate_fetch_job_v2(target_queue_names character varying[], p_worker_id bigint) RETURNS public.procrastinate_jobs
    LANGUAGE plpgsql
    AS $$
DECLARE
	found_jobs procrastinate_jobs;
BEGIN
    WITH candidate AS (
        SELECT jobs.*
            FROM procrastinate_jobs AS jobs
            WHERE
                -- reject the job if its lock has earlier or higher priority jobs
                NOT EXISTS (
                    SELECT 1
                        FROM procrastinate_jobs AS other_jobs
                        WHERE
                            jobs.lock IS NOT NULL
                            AND other_jobs.lock = jobs.lock
                            AND (
                                -- job with same lock is already running
                                other_jobs.status = 'doing'
                                OR
                                -- job with same lock is waiting and has higher priority (or same priority but was queued first)
                                (
                                    other_jobs.status = 'todo'
                                    AND (
                                        other_jobs.priority > jobs.priority
                                        OR (
                                        other_jobs.priority = jobs.priority
                                        AND other_jobs.id < jobs.id
                                        )
                                    )
                                )
                            )
                )
                AND jobs.status = 'todo'
                AND (target_queue_names IS NULL OR jobs.queue_name = ANY( target_queue_names ))
                AND (jobs.scheduled_at IS NULL OR jobs.scheduled_at <= now())
            ORDER BY jobs.priority DESC, jobs.id ASC LIMIT 1
            FOR UPDATE OF jobs SKIP LOCKED
    )
    UPDATE procrastinate_jobs
        SET status = 'doing', worker_id = p_worker_id
        FROM candidate
        WHERE procrastinate_jobs.id = candidate.id
        RETURNING procrastinate_jobs.* INTO found_jobs;
 RETURN found_jobs;
END;
$$;
CREATE FUNCTION public.procrastinate_finish_job_v1(job_id bigint, end_status public.procrastinate_job_status, delete_job boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
BEGIN
    IF end_status NOT IN ('succeeded', 'failed', 'aborted') THEN
        RAISE 'End status should be either "succeeded", "failed" or "aborted" (job id: %)', job_id;
    END IF;
    IF delete_job THEN
        DELETE FROM procrastinate_jobs
        WHERE id = job_id AND status IN ('todo', 'doing')
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = end_status,
            abort_requested = false,
            attempts = CASE status
                WHEN 'doing' THEN attempts + 1 ELSE attempts
            END
        WHERE id = job_id AND status IN ('todo', 'doing')
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or not in "doing" or "todo" status (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_notify_queue_abort_job_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    payload TEXT;
BEGIN
    SELECT json_build_object('type', 'abort_job_requested', 'job_id', NEW.id)::text INTO payload;
	PERFORM pg_notify('procrastinate_queue_v1#' || NEW.queue_name, payload);
	PERFORM pg_notify('procrastinate_any_queue_v1', payload);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_notify_queue_job_inserted_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    payload TEXT;
BEGIN
    SELECT json_build_object('type', 'job_inserted', 'job_id', NEW.id)::text INTO payload;
	PERFORM pg_notify('procrastinate_queue_v1#' || NEW.queue_name, payload);
	PERFORM pg_notify('procrastinate_any_queue_v1', payload);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_prune_stalled_workers_v1(seconds_since_heartbeat double precision) RETURNS TABLE(worker_id bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN QUERY
    DELETE FROM procrastinate_workers
    WHERE last_heartbeat < NOW() - (seconds_since_heartbeat || 'SECOND')::INTERVAL
    RETURNING procrastinate_workers.id;
END;
$$;
CREATE FUNCTION public.procrastinate_register_worker_v1() RETURNS TABLE(worker_id bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN QUERY
    INSERT INTO procrastinate_workers DEFAULT VALUES
    RETURNING procrastinate_workers.id;
END;
$$;
CREATE FUNCTION public.procrastinate_retry_job_v1(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
    _abort_requested boolean;
BEGIN
    SELECT abort_requested FROM procrastinate_jobs
    WHERE id = job_id AND status = 'doing'
    FOR UPDATE
    INTO _abort_requested;
    IF _abort_requested THEN
        UPDATE procrastinate_jobs
        SET status = 'failed'::procrastinate_job_status
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = 'todo'::procrastinate_job_status,
            attempts = attempts + 1,
            scheduled_at = retry_at,
            priority = COALESCE(new_priority, priority),
            queue_name = COALESCE(new_queue_name, queue_name),
            lock = COALESCE(new_lock, lock)
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or not in "doing" status (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_retry_job_v2(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
    _abort_requested boolean;
    _current_status procrastinate_job_status;
BEGIN
    SELECT status, abort_requested FROM procrastinate_jobs
    WHERE id = job_id AND status IN ('doing', 'failed')
    FOR UPDATE
    INTO _current_status, _abort_requested;
    IF _current_status = 'doing' AND _abort_requested THEN
        UPDATE procrastinate_jobs
        SET status = 'failed'::procrastinate_job_status
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = 'todo'::procrastinate_job_status,
            attempts = attempts + 1,
            scheduled_at = retry_at,
            priority = COALESCE(new_priority, priority),
            queue_name = COALESCE(new_queue_name, queue_name),
            lock = COALESCE(new_lock, lock)
        WHERE id = job_id AND status IN ('doing', 'failed')
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or has an invalid status to retry (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'abort_requested'::procrastinate_job_event_type);
    RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type, at)
        VALUES (NEW.id, 'scheduled'::procrastinate_job_event_type, NEW.scheduled_at);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'deferred'::procrastinate_job_event_type);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_status_events_update_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    WITH t AS (
        SELECT CASE
            WHEN OLD.status = 'todo'::procrastinate_job_status
                AND NEW.status = 'doing'::procrastinate_job_status
                THEN 'started'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'todo'::procrastinate_job_status
                THEN 'deferred_for_retry'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'failed'::procrastinate_job_status
                THEN 'failed'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'succeeded'::procrastinate_job_status
                THEN 'succeeded'::procrastinate_job_event_type
            WHEN OLD.status = 'todo'::procrastinate_job_status
                AND (
                    NEW.status = 'cancelled'::procrastinate_job_status
                    OR NEW.status = 'failed'::procrastinate_job_status
                    OR NEW.status = 'succeeded'::procrastinate_job_status
                )
                THEN 'cancelled'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'aborted'::procrastinate_job_status
                THEN 'aborted'::procrastinate_job_event_type
            WHEN OLD.status = 'failed'::procrastinate_job_status
                AND NEW.status = 'todo'::procrastinate_job_status
                THEN 'retried'::procrastinate_job_event_type
            ELSE NULL
        END as event_type
    )
    INSERT INTO procrastinate_events(job_id, type)
        SELECT NEW.id, t.event_type
        FROM t
        WHERE t.event_type IS NOT NULL;
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_unlink_periodic_defers_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE procrastinate_periodic_defers
    SET job_id = NULL
    WHERE job_id = OLD.id;
    RETURN OLD;
END;
$$;
CREATE FUNCTION public.procrastinate_unregister_worker_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    DELETE FROM procrastinate_workers
    WHERE id = worker_id;
END;
$$;
CREATE FUNCTION public.procrastinate_update_heartbeat_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE procrastinate_workers
    SET last_heartbeat = NOW()
    WHERE id = worker_id;
END;
$$;
CREATE TABLE public.discarded_files (
    key text NOT NULL,
    discarded_at bigint NOT NULL
);
CREATE TABLE public.drawbridge_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.jobs (
    id text NOT NULL,
    owner text NOT NULL,
    status text NOT NULL,
    created_at bigint NOT NULL,
    started_at bigint,
    finished_at bigint,
    fit_id text,
    request_bytes bigint NOT NULL,
    seed bigint NOT NULL,
    label json,
    idempotency_key text,
    fingerprint text,
    cost bigint,
    attempt integer NOT NULL,
    ticket bigint,
    crashes integer NOT NULL,
    losses integer NOT NULL,
    phase text,
    fraction double precision,
    converged boolean,
    loo json,
    stored_bytes bigint NOT NULL,
    error json,
    result bytea
);
CREATE TABLE public.procrastinate_events (
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    type public.procrastinate_job_event_type,
    at timestamp with time zone DEFAULT now()
);
CREATE SEQUENCE public.procrastinate_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_events_id_seq OWNED BY public.procrastinate_events.id;
CREATE SEQUENCE public.procrastinate_jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_jobs_id_seq OWNED BY public.procrastinate_jobs.id;
CREATE TABLE public.procrastinate_periodic_defers (
    id bigint NOT NULL,
    task_name character varying(128) NOT NULL,
    defer_timestamp bigint,
    job_id bigint,
    periodic_id character varying(128) DEFAULT ''::character varying NOT NULL
);
CREATE SEQUENCE public.procrastinate_periodic_defers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_periodic_defers_id_seq OWNED BY public.procrastinate_periodic_defers.id;
CREATE TABLE public.procrastinate_workers (
    id bigint NOT NULL,
    last_heartbeat timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.procrastinate_workers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.procrastinate_workers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.request_parts (
    job_id text NOT NULL,
    "position" integer NOT NULL,
    content bytea NOT NULL
);
ALTER TABLE ONLY public.procrastinate_events ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_events_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_jobs ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_jobs_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_periodic_defers ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_periodic_defers_id_seq'::regclass);
INSERT INTO public.discarded_files VALUES ('6d5bf499f22000b7fa56b3a1de7cfcf7.1.draws', 1799408300733329);
INSERT INTO public.drawbridge_version VALUES ('001');
INSERT INTO public.jobs VALUES ('c89fe0f09fff4674aa6d5c0f15be1a54', 'default', 'succeeded', 1799408298046943, 1799408298217306, 1799408298857278, NULL, 261, 1, '"finished"', NULL, NULL, 720, 1, 1, 0, 0, 'starting', 0, false, '{"elpd": -3.4378603657928326, "se": 2.183039574371663, "p_loo": 3.81296954265254, "pareto_k": {"threshold": 0.23137821315975926, "good": 0, "bad": 0, "very_bad": 3}}', 5508, NULL, '\x7b22636f6e766572676564223a66616c73652c22725f686174223a312e353034393235363232373833343237332c22616363657074616e63655f72617465223a302e363931353930313339323932333638392c22616363657074616e63655f726174655f7065725f636861696e223a5b302e363639323038383739313138343630342c302e373133393731333939343636323737355d2c227761726e696e6773223a5b7b22636f6465223a22686967685f725f686174222c226d657373616765223a2254686520636861696e732064697361677265652061626f757420732c206761702c20615bceb25d20616e6420615bceb15d3a20522d68617420697320312e35303520616e642073686f756c64206265206174206d6f737420312e30312c20736f2074686520726573756c74732063616e6e6f7420626520747275737465642e204966206d6f7265206073616d706c65722e64726177736020646f206e6f742068656c702c20746865206d6f64656c206d61792068617665207365766572616c20736570617261746520736f6c7574696f6e73202875736520746865206d6574686f64206074656d706572696e676029206f7220706172616d657465727320746861742074686520646174612063616e6e6f742070696e20646f776e202867697665207468656d206e6172726f776572207072696f7273292e227d2c7b22636f6465223a226c6f775f657373222c226d657373616765223a22546865206472617773206f6620732c206761702c20615bceb15d20616e6420615bceb25d2061726520776f72746820617320666577206173203720696e646570656e64656e74206f6e65732c20616e642032303020617265206e656564656420666f722072656c6961626c65206d65616e7320616e6420696e74657276616c732e205261697365206073616d706c65722e64726177736020746f20333430206f72206d6f72652c206f72206c65617665206974206f757420746f2073616d706c6520756e74696c2074686572652061726520656e6f7567682e227d2c7b22636f6465223a22686967685f70617265746f5f6b222c226d657373616765223a2254686520666974206c65616e732068656176696c79206f6e20726f777320302c203120616e6420322028636f756e7465642066726f6d20303b2050617265746f206b2069732061626f766520302e3233292c20736f20606c6f6f6020697320756e72656c6961626c6520616e642070726f6261626c7920666c61747465727320746865206d6f64656c2e20436865636b2074686f7365206f62736572766174696f6e7320666f72206572726f72732c206f72207573652061206c696b656c69686f6f64207468617420616c6c6f777320666f72206f75746c696572732c2073756368206173206073747564656e745f74602e204d6f72652064726177732068656c70207768656e2074686572652061726520756e64657220322c32303020696e20616c6c2e227d5d2c2273756d6d617279223a5b7b226e616d65223a22615bceb15d222c226d65616e223a302e30333731353837323631353637323532332c227364223a302e3233303930353435353338383136362c2271325f35223a2d302e353331313038363232333138343637362c22713530223a302e303738383633353039313039353738312c227139375f35223a302e33323337333435383936313638363334372c226d6373655f6d65616e223a302e30363132393139353432333335373839332c226573735f62756c6b223a32362e3032303539393931333237393632352c226573735f7461696c223a32312e37333931333034333437383236312c22725f686174223a312e313231313732363232343937363133377d2c7b226e616d65223a22615bceb25d222c226d65616e223a302e363932383132373633373530343130392c227364223a302e32333236373438303633373439373238342c2271325f35223a302e31323937343238313536383337383737362c22713530223a302e373936323732373333313837383232392c227139375f35223a302e393539383835333233333833383332392c226d6373655f6d65616e223a302e3034393439373030393533343633303835352c226573735f62756c6b223a32362e3032303539393931333237393632352c226573735f7461696c223a32312e37333931333034333437383236322c22725f686174223a312e313432383235333339373633303733377d2c7b226e616d65223a2273222c226d65616e223a302e32393832353233393632343632383938352c227364223a302e32313733313936323939383330323830362c2271325f35223a302e313036343334363035313736343533322c22713530223a302e323333343732353638313430313035332c227139375f35223a302e373538393938383137303538303530312c226d6373655f6d65616e223a302e30363537353239353538373432323230372c226573735f62756c6b223a372e3631323036353732313335323530312c226573735f7461696c223a392e38353232313637343837363834372c22725f686174223a312e353034393235363232373833343237337d2c7b226e616d65223a22676170222c226d65616e223a302e363535363534303337353933363835372c227364223a302e33313633333038313536353637353733362c2271325f35223a302e313030323437393435393633343631362c22713530223a302e363037343530363633343737373735342c227139375f35223a312e333634343639313438313034313138352c226d6373655f6d65616e223a302e30383337313435323539353938393630312c226573735f62756c6b223a31362e38353233353634383531333038332c226573735f7461696c223a32312e37333931333034333437383236322c22725f686174223a312e333837363738393033353139333938347d5d2c226d6574686f64223a226e757473222c226578706c616e6174696f6e223a22436c696d62732066726f6d203938207363617474657265642073746172747320666f756e64206e6f207365636f6e64206d6f64652c20736f204e555453207761732063686f73656e2e204e5554532075736564206120646961676f6e616c206d65747269632c20617320636f7272656c6174696f6e7320636f7374206c6974746c6520686572652e222c22636861696e73223a322c226472617773223a31302c227761726d7570223a3136302c2273656564223a312c226d6f64656c223a5b22615b736974655d207e206e6f726d616c28302c203129222c2273207e2068616c665f6e6f726d616c283129222c2279207e206e6f726d616c28615b736974655d2c207329222c22676170203d20615b27ceb2275d202d20615b27ceb1275d225d2c2264656e736974795f6576616c756174696f6e73223a373636312c227365636f6e6473223a7b22636f6d70696c65223a302e323936303932303532303030303632372c2273616d706c696e67223a302e30383332383836333539393939303635352c22646961676e6f7374696373223a302e31303236333437393339393939383233327d2c22646976657267656e636573223a302c22655f62666d69223a5b312e383232333035393035343839313432342c312e323232373638363734383938343731325d2c22726f756e645f7472697073223a6e756c6c2c226c6f675f65766964656e6365223a6e756c6c2c226c6f675f65766964656e63655f6572726f72223a6e756c6c2c2275706461746573223a6e756c6c2c226c6f6f223a7b22656c7064223a2d332e343337383630333635373932383332362c227365223a322e3138333033393537343337313636332c22705f6c6f6f223a332e38313239363935343236353235342c2270617265746f5f6b223a7b227468726573686f6c64223a302e32333133373832313331353937353932362c22676f6f64223a302c22626164223a302c22766572795f626164223a337d7d7d');
INSERT INTO public.jobs VALUES ('d655caf9ad2e1e823ee84e921158de20', 'default', 'succeeded', 1799408298986866, 1799408299113439, 1799408299359648, NULL, 261, 2, '"finished"', NULL, NULL, 720, 1, 3, 0, 0, NULL, NULL, false, '{"elpd": -0.6984923732052697, "se": 0.06667103701160204, "p_loo": 0.645464304798268, "pareto_k": {"threshold": 0.23137821315975926, "good": 0, "bad": 0, "very_bad": 3}}', 5508, NULL, '\x7b22636f6e766572676564223a66616c73652c22725f686174223a312e323339313134373439373335303634332c22616363657074616e63655f72617465223a302e363330373438303730333934353135332c22616363657074616e63655f726174655f7065725f636861696e223a5b302e373830303634313530343436333038372c302e34383134333139393033343237323139345d2c227761726e696e6773223a5b7b22636f6465223a22686967685f725f686174222c226d657373616765223a2254686520636861696e732064697361677265652061626f7574206761702c207320616e6420615bceb15d3a20522d68617420697320312e32333920616e642073686f756c64206265206174206d6f737420312e30312c20736f2074686520726573756c74732063616e6e6f7420626520747275737465642e204966206d6f7265206073616d706c65722e64726177736020646f206e6f742068656c702c20746865206d6f64656c206d61792068617665207365766572616c20736570617261746520736f6c7574696f6e73202875736520746865206d6574686f64206074656d706572696e676029206f7220706172616d657465727320746861742074686520646174612063616e6e6f742070696e20646f776e202867697665207468656d206e6172726f776572207072696f7273292e227d2c7b22636f6465223a226c6f775f657373222c226d657373616765223a22546865206472617773206f6620732c20615bceb25d2c20615bceb15d20616e64206761702061726520776f7274682061732066657720617320313020696e646570656e64656e74206f6e65732c20616e642032303020617265206e656564656420666f722072656c6961626c65206d65616e7320616e6420696e74657276616c732e205261697365206073616d706c65722e64726177736020746f20323430206f72206d6f72652c206f72206c65617665206974206f757420746f2073616d706c6520756e74696c2074686572652061726520656e6f7567682e227d2c7b22636f6465223a22686967685f70617265746f5f6b222c226d657373616765223a2254686520666974206c65616e732068656176696c79206f6e20726f777320302c203120616e6420322028636f756e7465642066726f6d20303b2050617265746f206b2069732061626f766520302e3233292c20736f20606c6f6f6020697320756e72656c6961626c6520616e642070726f6261626c7920666c61747465727320746865206d6f64656c2e20436865636b2074686f7365206f62736572766174696f6e7320666f72206572726f72732c206f72207573652061206c696b656c69686f6f64207468617420616c6c6f777320666f72206f75746c696572732c2073756368206173206073747564656e745f74602e204d6f72652064726177732068656c70207768656e2074686572652061726520756e64657220322c32303020696e20616c6c2e227d5d2c2273756d6d617279223a5b7b226e616d65223a22615bceb15d222c226d65616e223a302e313330363539353531303933303031322c227364223a302e323737323839363937323936323630312c2271325f35223a2d302e3335333933353931303339333638392c22713530223a302e313334303631333131383538383737332c227139375f35223a302e353930383339353035393036373430352c226d6373655f6d65616e223a302e30353433353934353333393533303038392c226573735f62756c6b223a32362e3032303539393931333237393632352c226573735f7461696c223a32362e3032303539393931333237393632352c22725f686174223a312e313333393933303538313934373134347d2c7b226e616d65223a22615bceb25d222c226d65616e223a302e373030333335363435303832363137332c227364223a302e313538303736313033343631373437392c2271325f35223a302e343838383634323837383037383438362c22713530223a302e373033333035373138393034333139392c227139375f35223a312e303332363330353233383835393431352c226d6373655f6d65616e223a302e3033303938393030303533393234303533332c226573735f62756c6b223a32362e3032303539393931333237393632352c226573735f7461696c223a32312e37333931333034333437383236312c22725f686174223a302e393436353736323639353230313439377d2c7b226e616d65223a2273222c226d65616e223a302e33333131303437353338363337333135362c227364223a302e313633373232323733373830303433352c2271325f35223a302e313431373532303334373930333935352c22713530223a302e33313236343639363830313139303530362c227139375f35223a302e3635323734393030363136303930312c226d6373655f6d65616e223a302e30343737373434373537313532383635352c226573735f62756c6b223a31302e3730303031343532333636353135372c226573735f7461696c223a31332e3938363031333938363031333938352c22725f686174223a312e323235323332343532383231383539327d2c7b226e616d65223a22676170222c226d65616e223a302e3536393637363039333938393631362c227364223a302e333030363338343733393435373633312c2271325f35223a302e3031393538373834373438353735373237332c22713530223a302e353831363635363235343338373638332c227139375f35223a312e313135353634383937373337343334322c226d6373655f6d65616e223a302e30353839333637313232393939343730372c226573735f62756c6b223a32362e3032303539393931333237393632352c226573735f7461696c223a32362e3032303539393931333237393632352c22725f686174223a312e323339313134373439373335303634337d5d2c226d6574686f64223a226e757473222c226578706c616e6174696f6e223a22436c696d62732066726f6d203938207363617474657265642073746172747320666f756e64206e6f207365636f6e64206d6f64652c20736f204e555453207761732063686f73656e2e204e5554532075736564206120646961676f6e616c206d65747269632c20617320636f7272656c6174696f6e7320636f7374206c6974746c6520686572652e222c22636861696e73223a322c226472617773223a31302c227761726d7570223a3136302c2273656564223a322c226d6f64656c223a5b22615b736974655d207e206e6f726d616c28302c203129222c2273207e2068616c665f6e6f726d616c283129222c2279207e206e6f726d616c28615b736974655d2c207329222c22676170203d20615b27ceb2275d202d20615b27ceb1275d225d2c2264656e736974795f6576616c756174696f6e73223a373530302c227365636f6e6473223a7b22636f6d70696c65223a302e30353636373831333839393938313431312c2273616d706c696e67223a302e30373232333438383030303031313030322c22646961676e6f7374696373223a302e30353136303339323430303030303534367d2c22646976657267656e636573223a302c22655f62666d69223a5b312e343130313333343731373339363530332c302e373739373330363538363336393237385d2c22726f756e645f7472697073223a6e756c6c2c226c6f675f65766964656e6365223a6e756c6c2c226c6f675f65766964656e63655f6572726f72223a6e756c6c2c2275706461746573223a6e756c6c2c226c6f6f223a7b22656c7064223a2d302e363938343932333733323035323639372c227365223a302e30363636373130333730313136303230342c22705f6c6f6f223a302e3634353436343330343739383236382c2270617265746f5f6b223a7b227468726573686f6c64223a302e32333133373832313331353937353932362c22676f6f64223a302c22626164223a302c22766572795f626164223a337d7d7d');
INSERT INTO public.jobs VALUES ('16d3e743be37a578d0c164b526919b22', 'default', 'succeeded', 1799408299586100, 1799408299668130, 1799408299793422, 'c89fe0f09fff4674aa6d5c0f15be1a54', 60, 2, 'null', 'stored', '07e99a5a5ca7513eb67c6548e38d372d67192db8d82d1f42feabe0e9fad1b253', 840, 1, 5, 0, 0, NULL, NULL, false, 'null', 1966, NULL, '\x7b22636f6e766572676564223a66616c73652c22725f686174223a312e333837363738393033353139333938342c22616363657074616e63655f72617465223a6e756c6c2c22616363657074616e63655f726174655f7065725f636861696e223a5b6e756c6c2c6e756c6c5d2c227761726e696e6773223a5b7b22636f6465223a226e6f745f636f6e766572676564222c226d657373616765223a225468652066697420646964206e6f7420636f6e76657267652c20736f20646f206e6f7420757365207468657365206e756d626572732e20497473207761726e696e677320736179207768792e227d5d2c2273756d6d617279223a5b7b226e616d65223a22795b305d222c226d65616e223a302e363632383531303535393731363033332c227364223a302e353336353433393035323137393235382c2271325f35223a2d302e353338373032393636343732333831352c22713530223a302e383232363937343030373839363735372c227139375f35223a312e333738323438313033353130333931352c226d6373655f6d65616e223a302e31303531383332353636393732393037382c226573735f62756c6b223a32362e3032303539393931333237393632352c226573735f7461696c223a32362e3032303539393931333237393632352c22725f686174223a312e303935303835343634353837393430397d2c7b226e616d65223a227477696365222c226d65616e223a312e333131333038303735313837333731342c227364223a302e363332363631363331333133353134372c2271325f35223a302e323030343935383931393236393233322c22713530223a312e323134393031333236393535353530392c227139375f35223a322e3732383933383239363230383233372c226d6373655f6d65616e223a302e31363734323930353139313937393230322c226573735f62756c6b223a31362e38353233353634383531333038332c226573735f7461696c223a32312e37333931333034333437383236322c22725f686174223a312e333837363738393033353139333938347d5d2c226d6574686f64223a2270726564696374696f6e222c226578706c616e6174696f6e223a224561636820647261772077617320636f6d70757465642066726f6d206f6e65206f66207468652066697427732c2077697468206e6f2072656669742e222c22636861696e73223a322c226472617773223a31302c227761726d7570223a302c2273656564223a322c226d6f64656c223a5b22615b736974655d207e206e6f726d616c28302c203129222c2273207e2068616c665f6e6f726d616c283129222c2279207e206e6f726d616c28615b736974655d2c207329222c22676170203d20615b27ceb2275d202d20615b27ceb1275d222c227477696365203d2032202a20676170225d2c2264656e736974795f6576616c756174696f6e73223a302c227365636f6e6473223a7b22636f6d70696c65223a302e3031323733383733373030303036333333382c2273616d706c696e67223a302e3031373732393036353030303032353931322c22646961676e6f7374696373223a302e303030383233343933393939393733383334347d2c22646976657267656e636573223a6e756c6c2c22655f62666d69223a6e756c6c2c22726f756e645f7472697073223a6e756c6c2c226c6f675f65766964656e6365223a6e756c6c2c226c6f675f65766964656e63655f6572726f72223a6e756c6c2c2275706461746573223a6e756c6c2c226c6f6f223a6e756c6c7d');
INSERT INTO public.jobs VALUES ('6d5bf499f22000b7fa56b3a1de7cfcf7', 'default', 'queued', 1799408299896355, NULL, NULL, NULL, 142, 1, 'null', NULL, NULL, 216000000, 1, 7, 0, 0, NULL, NULL, NULL, NULL, 142, NULL, NULL);
INSERT INTO public.procrastinate_events VALUES (17, 8, 'scheduled', '2027-01-08 11:38:20.159743+00');
INSERT INTO public.procrastinate_events VALUES (18, 8, 'deferred', '2027-01-08 11:38:19.895766+00');
INSERT INTO public.procrastinate_events VALUES (20, 8, 'started', '2027-01-08 11:38:20.265602+00');
INSERT INTO public.procrastinate_events VALUES (21, 9, 'deferred', '2027-01-08 11:38:20.651841+00');
INSERT INTO public.procrastinate_events VALUES (22, 10, 'scheduled', '2027-01-08 11:38:20.971291+00');
INSERT INTO public.procrastinate_events VALUES (23, 10, 'deferred', '2027-01-08 11:38:20.651841+00');
INSERT INTO public.procrastinate_events VALUES (24, 8, 'scheduled', '2027-01-08 11:38:21.750282+00');
INSERT INTO public.procrastinate_events VALUES (25, 8, 'deferred_for_retry', '2027-01-08 11:38:20.761386+00');
INSERT INTO public.procrastinate_events VALUES (26, 8, 'scheduled', '2027-01-08 11:38:21.750282+00');
INSERT INTO public.procrastinate_jobs VALUES (9, 'regular', 'attempt', 0, NULL, NULL, '{"job_id": "6d5bf499f22000b7fa56b3a1de7cfcf7"}', 'todo', NULL, 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (10, 'express', 'attempt', -28, NULL, NULL, '{"job_id": "6d5bf499f22000b7fa56b3a1de7cfcf7"}', 'todo', '2027-01-08 11:38:20.971291+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (8, 'express', 'attempt', -28, NULL, NULL, '{"job_id": "6d5bf499f22000b7fa56b3a1de7cfcf7"}', 'todo', '2027-01-08 11:38:21.750282+00', 1, false, NULL);
INSERT INTO public.request_parts VALUES ('c89fe0f09fff4674aa6d5c0f15be1a54', 0, '\x7b22746172676574223a7b2266616d696c79223a22637573746f6d222c226d6f64656c223a5b22615b736974655d207e206e6f726d616c28302c203129222c2273207e2068616c665f6e6f726d616c283129222c2279207e206e6f726d616c28615b736974655d2c207329222c22676170203d20615b27ceb2275d202d20615b27ceb1275d225d2c2264617461223a7b2273697465223a5b22ceb1222c22ceb2222c22ceb2225d2c2279223a5b302e312c302e352c302e395d7d7d2c2273616d706c6572223a7b22636861696e73223a322c226472617773223a31307d2c226c6f6f223a747275652c226c6162656c223a2266696e6973686564222c2273656564223a317d');
INSERT INTO public.request_parts VALUES ('d655caf9ad2e1e823ee84e921158de20', 0, '\x7b22746172676574223a7b2266616d696c79223a22637573746f6d222c226d6f64656c223a5b22615b736974655d207e206e6f726d616c28302c203129222c2273207e2068616c665f6e6f726d616c283129222c2279207e206e6f726d616c28615b736974655d2c207329222c22676170203d20615b27ceb2275d202d20615b27ceb1275d225d2c2264617461223a7b2273697465223a5b22ceb1222c22ceb2222c22ceb2225d2c2279223a5b302e312c302e352c302e395d7d7d2c2273616d706c6572223a7b22636861696e73223a322c226472617773223a31307d2c226c6f6f223a747275652c226c6162656c223a2266696e6973686564222c2273656564223a327d');
INSERT INTO public.request_parts VALUES ('16d3e743be37a578d0c164b526919b22', 0, '\x7b2264617461223a7b2273697465223a5b22ceb2225d7d2c22646572697665223a227477696365203d2032202a20676170222c2273656564223a327d');
INSERT INTO public.request_parts VALUES ('6d5bf499f22000b7fa56b3a1de7cfcf7', 0, '\x7b22746172676574223a7b2266616d696c79223a226e6f726d616c222c22706172616d73223a7b226d65616e223a302c227364223a317d7d2c2273616d706c6572223a7b226d6574686f64223a2272616e646f6d5f77616c6b222c22737465705f73697a65223a322e342c226472617773223a31303030302c227468696e223a3330307d2c2273656564223a317d');
SELECT pg_catalog.setval('public.procrastinate_events_id_seq', 26, true);
SELECT pg_catalog.setval('public.procrastinate_jobs_id_seq', 10, true);
SELECT pg_catalog.setval('public.procrastinate_periodic_defers_id_seq', 1, false);
SELECT pg_catalog.setval('public.procrastinate_workers_id_seq', 2, true);
ALTER TABLE ONLY public.drawbridge_version
    ADD CONSTRAINT drawbridge_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_unique UNIQUE (task_name, periodic_id, defer_timestamp);
ALTER TABLE ONLY public.procrastinate_workers
    ADD CONSTRAINT procrastinate_workers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.request_parts
    ADD CONSTRAINT request_parts_pkey PRIMARY KEY (job_id, "position");
CREATE INDEX idx_procrastinate_jobs_worker_not_null ON public.procrastinate_jobs USING btree (worker_id) WHERE ((worker_id IS NOT NULL) AND (status = 'doing'::public.procrastinate_job_status));
CREATE INDEX idx_procrastinate_workers_last_heartbeat ON public.procrastinate_workers USING btree (last_heartbeat);
CREATE UNIQUE INDEX jobs_by_idempotency_key ON public.jobs USING btree (owner, idempotency_key);
CREATE INDEX jobs_by_owner ON public.jobs USING btree (owner, created_at, id);
CREATE INDEX jobs_by_status ON public.jobs USING btree (status, owner, created_at, id);
CREATE INDEX procrastinate_events_job_id_fkey_v1 ON public.procrastinate_events USING btree (job_id);
CREATE INDEX procrastinate_jobs_id_lock_idx_v1 ON public.procrastinate_jobs USING btree (id, lock) WHERE (status = ANY (ARRAY['todo'::public.procrastinate_job_status, 'doing'::public.procrastinate_job_status]));
CREATE UNIQUE INDEX procrastinate_jobs_lock_idx_v1 ON public.procrastinate_jobs USING btree (lock) WHERE (status = 'doing'::public.procrastinate_job_status);
CREATE INDEX procrastinate_jobs_priority_idx_v1 ON public.procrastinate_jobs USING btree (priority DESC, id) WHERE (status = 'todo'::public.procrastinate_job_status);
CREATE INDEX procrastinate_jobs_queue_name_idx_v1 ON public.procrastinate_jobs USING btree (queue_name);
CREATE UNIQUE INDEX procrastinate_jobs_queueing_lock_idx_v1 ON public.procrastinate_jobs USING btree (queueing_lock) WHERE (status = 'todo'::public.procrastinate_job_status);
CREATE INDEX procrastinate_periodic_defers_job_id_fkey_v1 ON public.procrastinate_periodic_defers USING btree (job_id);
CREATE TRIGGER announce AFTER DELETE OR UPDATE OF status ON public.jobs FOR EACH ROW EXECUTE FUNCTION public.drawbridge_announce();
CREATE TRIGGER procrastinate_jobs_notify_queue_job_aborted_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN (((old.abort_requested = false) AND (new.abort_requested = true) AND (new.status = 'doing'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_notify_queue_abort_job_v1();
CREATE TRIGGER procrastinate_jobs_notify_queue_job_inserted_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_notify_queue_job_inserted_v1();
CREATE TRIGGER procrastinate_trigger_abort_requested_events_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.abort_requested = true)) EXECUTE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1();
CREATE TRIGGER procrastinate_trigger_delete_jobs_v1 BEFORE DELETE ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_unlink_periodic_defers_v1();
CREATE TRIGGER procrastinate_trigger_scheduled_events_v1 AFTER INSERT OR UPDATE ON public.procrastinate_jobs FOR EACH ROW WHEN (((new.scheduled_at IS NOT NULL) AND (new.status = 'todo'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1();
CREATE TRIGGER procrastinate_trigger_status_events_insert_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1();
CREATE TRIGGER procrastinate_trigger_status_events_update_v1 AFTER UPDATE OF status ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_update_v1();
ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_worker_id_fkey FOREIGN KEY (worker_id) REFERENCES public.procrastinate_workers(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id);

ALTER TABLE "push_targets" ADD COLUMN "notices" jsonb DEFAULT '{}'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "messages" ADD COLUMN "user_id" text COLLATE "C";--> statement-breakpoint
-- Removing a user once left them among the members of what was shared with them.
UPDATE "conversations" SET "members" = "members" - "former"."ids"
FROM (SELECT array_agg("id"::text) AS "ids" FROM "users" WHERE "removed") AS "former"
WHERE "members" ?| "former"."ids";

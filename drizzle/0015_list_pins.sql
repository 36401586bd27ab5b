CREATE TABLE "list_pins" (
	"conversation_id" text COLLATE "C" NOT NULL,
	"user_id" text COLLATE "C" NOT NULL,
	CONSTRAINT "list_pins_user_id_conversation_id_pk" PRIMARY KEY("user_id","conversation_id")
);

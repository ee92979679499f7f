BEGIN TRANSACTION;
CREATE TABLE blobs (digest TEXT PRIMARY KEY, data BLOB);
INSERT INTO "blobs" VALUES('9e26bf369911c45c243c684147b23fc9e1dcfcf257d299a1c632016a6fcd33f4',X'7801AB50B05530E4020005360131');
INSERT INTO "blobs" VALUES('4205c4809ab1b080fd32b6bf9640e5feaa6d1b69bf9fa684954ab710157ec141',X'7801AB50B05530E2020005380132');
INSERT INTO "blobs" VALUES('fce8218b4aa1f9928a84a8918a18466cee138a8c72de135e96b30d949c728810',X'7801AB50C82C5630E2020008B601D1');
INSERT INTO "blobs" VALUES('f4472a14b6160e58b35bfeb710d23d240ab59402cc84bc7b5a579c7373849295',X'78012B4ACCE3020003D5014C');
CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT, run TEXT, kind TEXT, step TEXT, pending INTEGER,
    transitions TEXT, folders TEXT, conflicts TEXT, result TEXT, process TEXT);
INSERT INTO "entries" VALUES(1,'aa55af49302b4ee9870ec60babda8130','edit','call_16e1de73a638',0,'[["a.py", ["9e26bf369911c45c243c684147b23fc9e1dcfcf257d299a1c632016a6fcd33f4", 420], ["4205c4809ab1b080fd32b6bf9640e5feaa6d1b69bf9fa684954ab710157ec141", 420]]]','[]','[]','"Edited a.py."','null');
INSERT INTO "entries" VALUES(2,'aa55af49302b4ee9870ec60babda8130','edit','call_7a99db50707a',0,'[["notes.txt", null, ["fce8218b4aa1f9928a84a8918a18466cee138a8c72de135e96b30d949c728810", null]]]','[]','[]','"Created notes.txt."','null');
INSERT INTO "entries" VALUES(3,'aa55af49302b4ee9870ec60babda8130','command','call_ab1c4991550f',0,'[["made.log", null, ["f4472a14b6160e58b35bfeb710d23d240ab59402cc84bc7b5a579c7373849295", 420]]]','[]','[]','"{\"text\": \"x = 2\\nExit code 0.\", \"ok\": true, \"blocked\": false, \"unknown\": false}"','[19095, 1798874097.75]');
CREATE TABLE seen (
    run TEXT, path BLOB, digest TEXT, unread INTEGER, at REAL, PRIMARY KEY (run, path));
INSERT INTO "seen" VALUES('98ca3d1df5074bbabea9d2197cfe6c11',X'612E7079','9e26bf369911c45c243c684147b23fc9e1dcfcf257d299a1c632016a6fcd33f4',0,1.79887409778885698323e+09);
INSERT INTO "seen" VALUES('aa55af49302b4ee9870ec60babda8130',X'612E7079','4205c4809ab1b080fd32b6bf9640e5feaa6d1b69bf9fa684954ab710157ec141',0,1.79887409810718131063e+09);
INSERT INTO "seen" VALUES('aa55af49302b4ee9870ec60babda8130',X'6E6F7465732E747874','fce8218b4aa1f9928a84a8918a18466cee138a8c72de135e96b30d949c728810',0,1.79887409847180843348e+09);
CREATE TABLE snapshot (id INTEGER PRIMARY KEY, data TEXT);
INSERT INTO "snapshot" VALUES(1,'{"files": {"a.py": ["", "4205c4809ab1b080fd32b6bf9640e5feaa6d1b69bf9fa684954ab710157ec141", 420], "notes.txt": ["", "fce8218b4aa1f9928a84a8918a18466cee138a8c72de135e96b30d949c728810", 420]}, "folders": ["chroma_db"], "started": 1798874098565922670}');
CREATE INDEX entries_of_run ON entries (run, step);
CREATE INDEX entries_pending ON entries (pending) WHERE pending;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('entries',3);
COMMIT;
PRAGMA user_version = 1;

package sqlread

import "strings"

// Dialect is a server's variety of SQL.
type Dialect struct {
	postgres bool
	// reserved words are never taken for names. It must have each word after which the server expects an
	// operand or a table, or else the parser could take a function's name for an operator or an alias.
	reserved      words
	operators     words
	selectOptions words
	// functions change nothing, wait for nothing, read no files, and run no SQL that they are given.
	functions words
	// callForms look like calls, but are part of the grammar.
	callForms words
	// tableFunctions are those that may stand in FROM.
	tableFunctions words
}

type words map[string]bool

func wordsOf(list string) words {
	set := words{}
	for each := range strings.FieldsSeq(list) {
		set[each] = true
	}
	return set
}

const (
	constantWords = ` null true false current_date current_time current_timestamp localtime localtimestamp current_user `
	reservedWords = constantWords + `all and as asc between binary case collate create cross default desc distinct else end except fetch
		for from group having in inner intersect into is join lateral leading left like limit natural not offset on or order outer
		right select table then trailing both union using values when where window with `
	commonFunctions = ` abs acos ascii asin atan atan2 avg bit_and bit_length bit_or bit_xor ceil ceiling char_length character_length concat
		concat_ws cos cot count cume_dist date degrees dense_rank exp first_value floor format lag last_value lead left length ln log log10
		lower lpad ltrim max min mod now nth_value ntile octet_length percent_rank pi pow power radians rank regexp_instr regexp_like
		regexp_replace regexp_substr repeat replace reverse right round row_number rpad rtrim sign sin sqrt stddev stddev_pop stddev_samp
		substr substring sum tan upper var_pop var_samp variance version json_object `
	postgresTableFunctions = ` generate_series generate_subscripts unnest regexp_matches regexp_split_to_table string_to_table
		json_array_elements json_array_elements_text json_each json_each_text json_object_keys json_to_record json_to_recordset
		jsonb_array_elements jsonb_array_elements_text jsonb_each jsonb_each_text jsonb_object_keys jsonb_to_record jsonb_to_recordset jsonb_path_query `
)

// Postgres is the dialect of PostgreSQL.
var Postgres = &Dialect{
	postgres: true,
	reserved: wordsOf(reservedWords + `analyse analyze any array asymmetric authorization cast check collation column concurrently constraint
		current_catalog current_role current_schema deferrable do foreign freeze full grant ilike initially isnull notnull only overlaps
		placing primary references returning session_user similar some symmetric system_user tablesample to unique user variadic verbose`),
	operators: wordsOf(`+ - * / % ^ = <> != < <= > >= || & | # << >> ~ ~* !~ !~* ~~ ~~* !~~ !~~* ^@ -> ->> #> #>> #- @> <@ ? ?| ?& @? @@ && <<= >>= -|- =>
		and or in between like ilike similar overlaps`),
	selectOptions:  wordsOf(`all distinct`),
	callForms:      wordsOf(`cast coalesce extract greatest grouping least nullif overlay position row trim current_time current_timestamp localtime localtimestamp`),
	tableFunctions: wordsOf(postgresTableFunctions),
	functions: wordsOf(commonFunctions + postgresTableFunctions + `
		bool_and bool_or corr covar_pop covar_samp every mode percentile_cont percentile_disc string_agg array_agg
		regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy
		cbrt div gcd lcm random scale trim_scale trunc width_bucket num_nonnulls num_nulls gen_random_uuid
		btrim chr decode encode initcap quote_ident quote_literal quote_nullable regexp_count regexp_match regexp_split_to_array
		md5 sha256 sha512 split_part starts_with string_to_array strpos to_hex translate convert_from convert_to
		age clock_timestamp date_bin date_part date_trunc isfinite justify_days justify_hours justify_interval make_date make_interval
		make_time make_timestamp make_timestamptz statement_timestamp timezone to_char to_date to_number to_timestamp transaction_timestamp
		array_append array_cat array_dims array_length array_lower array_ndims array_position array_positions array_prepend array_remove
		array_replace array_to_json array_to_string array_upper cardinality
		daterange int4range int8range numrange tsrange tstzrange isempty lower_inc lower_inf upper_inc upper_inf host masklen network
		json_agg json_array_length json_build_array json_build_object json_extract_path json_extract_path_text json_object_agg json_strip_nulls json_typeof
		jsonb_agg jsonb_array_length jsonb_build_array jsonb_build_object jsonb_extract_path jsonb_extract_path_text jsonb_object_agg jsonb_strip_nulls jsonb_typeof
		jsonb_insert jsonb_set jsonb_pretty jsonb_path_exists jsonb_path_match jsonb_path_query_array jsonb_path_query_first row_to_json to_json to_jsonb
		phraseto_tsquery plainto_tsquery setweight to_tsquery to_tsvector ts_headline ts_rank ts_rank_cd websearch_to_tsquery
		col_description current_database current_schema current_schemas current_setting format_type obj_description to_regclass
		has_column_privilege has_schema_privilege has_table_privilege pg_column_size pg_database_size pg_get_constraintdef pg_get_expr
		pg_get_indexdef pg_get_userbyid pg_get_viewdef pg_indexes_size pg_is_in_recovery pg_relation_size pg_size_pretty
		pg_table_is_visible pg_table_size pg_total_relation_size pg_typeof`),
}

const mysqlSelectOptions = ` all distinct distinctrow straight_join sql_big_result sql_small_result sql_buffer_result sql_cache sql_no_cache sql_calc_found_rows `

// MySQL is the dialect of MySQL 8 and 9. MD5 and SHA1 are left out, since in 9.6 those name stored functions.
var MySQL = &Dialect{
	reserved: wordsOf(reservedWords + mysqlSelectOptions + `div force high_priority ignore interval lock mod partition procedure
		regexp rlike separator use xor delete insert update set`),
	operators:     wordsOf(`+ - * / % ^ = <=> <> != < <= > >= || && & | << >> -> ->> and or xor in between like regexp rlike div mod`),
	selectOptions: wordsOf(mysqlSelectOptions),
	callForms:     wordsOf(`cast convert extract grouping match position row trim`),
	functions: wordsOf(commonFunctions + `
		any_value bit_count group_concat json_arrayagg json_objectagg std coalesce greatest if ifnull isnull least nullif
		conv crc32 log2 rand truncate bin bin_to_uuid char elt field find_in_set from_base64 hex inet_aton inet_ntoa instr lcase locate mid
		oct ord quote sha2 soundex space strcmp substring_index to_base64 ucase unhex uuid uuid_to_bin
		adddate addtime convert_tz curdate current_date current_time current_timestamp curtime date_add date_format date_sub datediff day
		dayname dayofmonth dayofweek dayofyear from_days from_unixtime hour last_day localtime localtimestamp makedate maketime microsecond minute month
		monthname period_add period_diff quarter sec_to_time second str_to_date subdate subtime sysdate time time_format time_to_sec
		timediff timestamp timestampadd timestampdiff to_days to_seconds unix_timestamp utc_date utc_time utc_timestamp week weekday weekofyear year yearweek
		json_array json_contains json_contains_path json_depth json_extract json_keys json_length json_overlaps json_pretty json_quote
		json_search json_type json_unquote json_valid json_value charset collation current_user database schema user`),
}

var (
	constants = wordsOf(constantWords)
	timeUnits = wordsOf(`microsecond second minute hour day week month quarter year
		minute_second hour_second hour_minute day_second day_minute day_hour year_month`)
	explainOptions = wordsOf(`analyze analyse verbose costs settings generic_plan buffers serialize wal timing summary memory format`)
	// otherStatements only makes the reason plainer: no statement is a read unless the grammar has it.
	otherStatements = wordsOf(`alter analyze begin call checkpoint close cluster comment commit copy create deallocate declare delete discard do
		drop execute fetch flush grant handler insert install kill listen load lock merge move notify optimize prepare reassign refresh reindex
		release rename repair replace reset revoke rollback savepoint set shutdown start truncate unlisten unlock update use vacuum`)
	// builtInColumns are those of Postgres's table functions. No built-in function has such a name.
	builtInColumns = wordsOf(`key value ordinality`)

	shownByMySQL         = wordsOf(`columns create databases fields full global index indexes keys schemas session status table tables triggers variables`)
	mysqlLiteralPrefixes = wordsOf(`date time timestamp b n x _binary _utf8 _utf8mb4`)
	searchModifiers      = wordsOf(`in natural language boolean mode with query expansion`)
	// MySQL takes these for its own functions only if the parenthesis comes at once.
	spaceSensitive = wordsOf(`adddate bit_and bit_or bit_xor cast count curdate curtime date_add date_sub extract group_concat json_arrayagg json_objectagg
		max mid min now position std stddev stddev_pop stddev_samp subdate substr substring sum sysdate trim var_pop var_samp variance`)
)

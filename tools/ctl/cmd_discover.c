// SPDX-License-Identifier: GPL-2.0
/* discover: a set-up for the peer, from what it sends */
#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "output.h"
#include "proposal.h"
#include "setup_netlink.h"
#include "snapshot.h"
#include "waiting.h"

#define LISTEN_SECONDS	0.2
#define INVITE_SECONDS	2
#define COMMENT_WIDTH	78

/* Static, so that any exit can put the set-up back */
static struct {
	struct port port;
	struct setup present;
	bool must_restore;
	struct survey survey;
	struct probes probes;
	struct proposal proposal;
} discovery;

static void restore_setup(void)
{
	struct request_result result;

	if (!discovery.must_restore)
		return;
	discovery.must_restore = false;
	result = request_try(setup_request(&discovery.port, &discovery.present), NULL, NULL);
	if (result.error)
		warnx("cannot put the set-up of %s back: %s", discovery.port.name, result.message);
}

static void propose(void)
{
	const struct survey *survey = &discovery.survey;
	const char *name = discovery.port.name;

	if (!survey->with_signal)
		errx(EXIT_UNHEALTHY, "no lane of %s has a signal; check the cable, and that the "
		     "peer is on", name);
	if (!survey->lanes)
		errx(EXIT_UNHEALTHY, "%s has a signal on %s, but no sync word; ask the peer's "
		     "owner whether it sends Interlaken, at our bit rate", name,
		     lane_mask_text(survey->with_signal).text);
	if (!survey->stripes)
		errx(EXIT_UNHEALTHY, "the lanes %s of %s have unlike metaframes; ask the peer's "
		     "owner whether they are one link", lane_mask_text(survey->lanes).text, name);
	proposal_make(&discovery.proposal, &discovery.present, survey, &discovery.probes);
}

static void look(bool waits_for_data)
{
	survey_add(&discovery.survey, &discovery.port);
	if (waits_for_data && discovery.survey.card_is_aligned &&
	    survey_wants_traffic(&discovery.survey)) {
		snapshot_start(&discovery.port, true);
		survey_add_traffic(&discovery.survey, &discovery.port, LISTEN_SECONDS);
	}
	propose();
}

/* The proposal, but with every entry of our calendar fixed */
static void try_proposal(enum ilkn_entry_type entry)
{
	static struct setup trial;
	struct calendar *calendar = &trial.calendars[DIRECTION_TX];

	exit_if_stopped();
	trial = discovery.proposal.setup;
	trial.rule_count = 0;
	for (unsigned int i = 0; i < calendar->length; i++)
		calendar->entries[i] = (struct calendar_entry){ .type = entry };
	discovery.must_restore = true;
	setup_apply(&discovery.port, &trial);
}

static bool changes(int id)
{
	const struct setting *old = &discovery.present.settings.of[id];
	const struct setting *new = &discovery.proposal.setup.settings.of[id];

	return old->value != new->value || old->lane_count != new->lane_count ||
	       memcmp(old->lanes, new->lanes, old->lane_count);
}

static bool link_is_right(void)
{
	return discovery.port.state & ILKN_LINK_STATE_UP && !changes(ILKN_A_SETTINGS_RX_LANE_MAP) &&
	       !survey_lacks_calendar(&discovery.survey);
}

/* A peer says more once it hears us. XOFF keeps its packets back meanwhile. */
static void experiment(void)
{
	const struct setting *settings = discovery.proposal.setup.settings.of;
	bool is_duplex = settings[ILKN_A_SETTINGS_DIRECTION].value == ILKN_DIRECTION_DUPLEX;
	const struct port *port = &discovery.port;

	try_proposal(ILKN_ENTRY_TYPE_XOFF);
	if (!discovery.survey.metaframe) {
		/* The card measures it, now that it listens to those lanes */
		sleep_until(monotonic_seconds() + LISTEN_SECONDS, -1);
		look(false);
		try_proposal(ILKN_ENTRY_TYPE_XOFF);
	}
	if (is_duplex && survey_lacks_calendar(&discovery.survey))
		probe_out_of_band(port, &discovery.probes);
	if (is_duplex)
		probe_tx_lanes(port, &settings[ILKN_A_SETTINGS_RX_LANE_MAP], &discovery.probes);
	propose();
	try_proposal(ILKN_ENTRY_TYPE_XOFF);
	probe_settle(port);
	look(true);
}

static void invite(void)
{
	/* Its first packets may be its only ones, so the card has to be waiting for them */
	try_proposal(ILKN_ENTRY_TYPE_XOFF);
	snapshot_start(&discovery.port, true);
	try_proposal(ILKN_ENTRY_TYPE_XON);
	survey_add_traffic(&discovery.survey, &discovery.port, INVITE_SECONDS);
	try_proposal(ILKN_ENTRY_TYPE_XOFF);
	discovery.probes.invited = true;
	propose();
}

static void print_remark(const struct remark *remark)
{
	int column = printf("# %s %s:", remark->is_question ? "ask" : "seen", remark->setting);

	for (const char *word = remark->text; *word; word += strspn(word, " ")) {
		int length = strcspn(word, " ");

		if (column + 1 + length > COMMENT_WIDTH)
			column = printf("\n#    ") - 1;
		column += printf(" %.*s", length, word);
		word += length;
	}
	putchar('\n');
}

static void print_remarks(bool questions, json_object *array)
{
	for (size_t i = 0; i < discovery.proposal.remark_count; i++) {
		const struct remark *remark = &discovery.proposal.remarks[i];
		json_object *object;

		if (remark->is_question != questions)
			continue;
		if (!array) {
			print_remark(remark);
			continue;
		}
		object = put(array, NULL, new_object());
		put_string(object, "setting", remark->setting);
		put_string(object, "text", remark->text);
	}
}

static void print_proposal(void)
{
	struct setup *setup = &discovery.proposal.setup;
	json_object *object;

	setup_drop_newer_defaults(setup);
	if (options.json) {
		object = setup_json(setup);
		print_remarks(false, put(object, "seen", new_array()));
		print_remarks(true, put(object, "ask", new_array()));
		print_json_and_free(object);
		return;
	}
	setup_write(setup, stdout);
	putchar('\n');
	print_remarks(false, NULL);
	puts("\n# These could not be seen, and are as they were or are guesses. "
	     "Ask the peer's owner.");
	print_remarks(true, NULL);
}

static void apply(void)
{
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_USAGE, "cannot write the output");
	exit_if_stopped();
	setup_apply(&discovery.port, &discovery.proposal.setup);
	if (discovery.must_restore)
		probe_settle(&discovery.port);
	discovery.must_restore = false;
}

static void check_port(const struct port *port)
{
	if (port->settings.of[ILKN_A_SETTINGS_LOOPBACK].value ||
	    port->settings.of[ILKN_A_SETTINGS_PRBS].value)
		errx(EXIT_KERNEL, "%s is in a test mode; \"ilknctl set %s prbs off loopback off\" "
		     "ends it", port->name, port->name);
}

int cmd_discover(struct words *words)
{
	const char *name = need_word(words, "the port");
	bool applies = false, invites = false;

	while (words->left) {
		if (need_choice(words, "apply", "invite"))
			invites = true;
		else
			applies = true;
	}
	discovery.port = port_find(name);
	check_port(&discovery.port);
	setup_get(&discovery.port, &discovery.present);
	look(true);

	if (invites)
		warnx("warning: %s trains again and advertises XON on every channel for a moment; "
		      "the packets that the peer sends meanwhile are lost", discovery.port.name);
	if (invites || applies) {
		defer_stop_signals();
		/* These would end us in a write, with a trial still loaded */
		signal(SIGPIPE, SIG_IGN);
		signal(SIGXFSZ, SIG_IGN);
		atexit(restore_setup);
	}
	if (invites || (applies && !link_is_right()))
		experiment();
	if (invites)
		invite();
	if (!applies)
		restore_setup();
	/* It is worth having even if the driver refuses it */
	print_proposal();
	if (applies)
		apply();
	survey_free(&discovery.survey);
	setup_clear(&discovery.present);
	return 0;
}

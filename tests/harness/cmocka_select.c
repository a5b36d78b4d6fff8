// SPDX-License-Identifier: GPL-2.0
/*
 * Lets pytest list a cmocka program's cases and run one at a time, which
 * cmocka cannot do itself. The linker's --wrap puts this in front of it.
 */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

typeof(_cmocka_run_group_tests) __real__cmocka_run_group_tests;
typeof(_cmocka_run_group_tests) __wrap__cmocka_run_group_tests;

int __wrap__cmocka_run_group_tests(const char *group,
				   const struct CMUnitTest *const tests,
				   const size_t count,
				   CMFixtureFunction setup,
				   CMFixtureFunction teardown)
{
	/* Cases are numbered through all of a program's groups. */
	static size_t cases_in_earlier_groups;
	const char *wanted = getenv("ILKN_CMOCKA_CASE");
	size_t first = cases_in_earlier_groups;
	size_t number;

	cases_in_earlier_groups += count;

	if (getenv("ILKN_CMOCKA_LIST")) {
		for (size_t i = 0; i < count; i++)
			printf("case: %s\n", tests[i].name);
		return 0;
	}
	if (!wanted)
		return __real__cmocka_run_group_tests(group, tests, count,
						      setup, teardown);

	number = strtoul(wanted, NULL, 10);
	if (number < first || number >= first + count)
		return 0;
	return __real__cmocka_run_group_tests(group, &tests[number - first], 1,
					      setup, teardown);
}

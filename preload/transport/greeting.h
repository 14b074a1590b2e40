/* The socket at which a process greets the app, and the list for greetings that cannot go that way. */
#pragma once

#include "system.h"

typedef enum { LS_ANSWER_NO, LS_ANSWER_YES, LS_ANSWER_UNREACHABLE, LS_ANSWER_SILENCE } LsAnswer;

/* Of the run's LsRunFile, or NULL. */
extern LsSharedRule *ls_shared_rules;

/* Reads the environment, once it is there. */
void ls_greeting_prepare(void);

/* The socket's entry for an environment, or NULL if there is no app. */
const char *ls_greeting_variable(void);

/* Whether a value of that variable names our app. */
bool ls_greeting_names_our_app(const char *value);

/* Adds the program's seccomp filters to that entry. */
void ls_greeting_hand_on_filters(void);

/* `sender` is as in LsGreeting. `meanwhile`, unless it is NULL, may be called while the app is at work. */
LsAnswer ls_greet_for_header(LsGreetingKind kind, uint32_t sender, void (*meanwhile)(void),
                             LsHeader **header);
LsAnswer ls_greet_for_program(LsGreetingKind kind, const char *file, const char *search_path);

/* Tells the app of a process or program that goes unrecorded. It takes no system call that could fail. */
void ls_greeting_note_missed(LsGreetingKind kind, uint32_t sender, const char *file, const char *search_path);

typedef struct {
    int app_pid; /* 0 from another pid namespace */
    int seconds;
    int idle_seconds;
    long app_cpu_ns;
} LsWait;

/* Comes after each second without an answer or a heartbeat. On a slow machine with many processes, either can
 * take longer than our patience, so only the time in which the app does not run at all counts. */
bool ls_should_wait_longer(LsWait *wait);

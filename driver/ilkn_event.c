// SPDX-License-Identifier: GPL-2.0
/* Interrupt vectors and their event rings. */

#include <linux/interrupt.h>

#include "ilkn_channel.h"

#define ILKN_EVENTS		1024
#define ILKN_EVENT_BYTES	(ILKN_EVENTS * sizeof(__le32))

static u32 ilkn_vector_base(const struct ilkn_vector *vector)
{
	return ILKN_VECTOR_BASE + vector->index * ILKN_VECTOR_STRIDE;
}

static bool ilkn_event_peek(const struct ilkn_vector *vector, u32 *event)
{
	bool phase = !(vector->consumed & ILKN_EVENTS);

	*event = le32_to_cpu(READ_ONCE(vector->events[vector->consumed % ILKN_EVENTS]));
	return !!(*event & ILKN_EVENT_PHASE) == phase;
}

static void ilkn_event_dispatch(struct ilkn_port *port, u32 event)
{
	u32 queue = FIELD_GET(ILKN_EVENT_QUEUE, event);
	struct ilkn_channel *chan;

	switch (FIELD_GET(ILKN_EVENT_TYPE, event)) {
	case ILKN_EVENT_TYPE_QUEUE:
		if (queue >= port->caps.queues) {
			ilkn_fault(port, "an event names a queue that does not exist");
			break;
		}
		/* A late event for a queue's previous channel is only spurious */
		chan = READ_ONCE(port->queues[queue]);
		if (chan)
			ilkn_channel_event(chan);
		break;
	case ILKN_EVENT_TYPE_LINK:
		ilkn_service_kick(port);
		break;
	case ILKN_EVENT_TYPE_TEST:
		complete(&port->test_event);
		break;
	}
}

static bool ilkn_events_consume(struct ilkn_vector *vector)
{
	struct ilkn_port *port = vector->port;
	unsigned int count, ack_batch;
	u32 event;

	lockdep_assert_held(&vector->lock);

	for (count = 0; count < ILKN_EVENTS && ilkn_event_peek(vector, &event); count++) {
		/* The head word that the event announces is read after it */
		dma_rmb();
		vector->consumed++;
		ilkn_event_dispatch(port, event);
	}
	vector->overdue = false;

	/* INTx stays asserted until it is told; messages only need room */
	ack_batch = pci_dev_msi_enabled(port->pdev) ? ILKN_EVENTS / 4 : 1;
	if (vector->consumed - vector->acked >= ack_batch) {
		vector->acked = vector->consumed;
		ilkn_write(port, ilkn_vector_base(vector) + ILKN_VECTOR_REG_ACK,
			   vector->acked & U16_MAX);
	}
	return count;
}

static irqreturn_t ilkn_interrupt(int irq, void *data)
{
	struct ilkn_vector *vector = data;
	bool ours;

	spin_lock(&vector->lock);
	ours = ilkn_events_consume(vector);
	spin_unlock(&vector->lock);

	/* The core bears with the odd empty message, and cuts off a storm of them */
	return IRQ_RETVAL(ours);
}

/* Called on each tick: takes the events that no interrupt came for */
void ilkn_events_rescue(struct ilkn_port *port)
{
	unsigned int i;
	u32 event;

	for (i = 0; i < port->num_vectors; i++) {
		struct ilkn_vector *vector = &port->vectors[i];

		/* Enabling them again runs the NAPI polls scheduled here */
		local_bh_disable();
		spin_lock_irq(&vector->lock);
		if (vector->overdue) {
			ilkn_events_consume(vector);
			port->stats.driver[ILKN_LOST_INTERRUPTS]++;
		} else {
			vector->overdue = ilkn_event_peek(vector, &event);
		}
		spin_unlock_irq(&vector->lock);
		local_bh_enable();
	}
}

/* Those of the card's node, if it has any */
static u32 ilkn_events_near_cpus(struct ilkn_port *port)
{
	int node = dev_to_node(&port->pdev->dev);

	return (node == NUMA_NO_NODE ? 0 : cpumask_weight(cpumask_of_node(node))) ?:
	       num_online_cpus();
}

static int ilkn_vector_start(struct ilkn_vector *vector)
{
	struct ilkn_port *port = vector->port;
	int irq = pci_irq_vector(port->pdev, vector->index);
	/* Each card starts at another CPU, as its first queue is often its busiest */
	int cpu = cpumask_local_spread((port->index + vector->index) % ilkn_events_near_cpus(port),
				       dev_to_node(&port->pdev->dev));
	u32 base = ilkn_vector_base(vector);
	int err;

	memset(vector->events, 0, ILKN_EVENT_BYTES);
	vector->consumed = 0;
	vector->acked = 0;
	vector->overdue = false;

	err = request_irq(irq, ilkn_interrupt, pci_dev_msi_enabled(port->pdev) ? 0 : IRQF_SHARED,
			  vector->name, vector);
	if (err) {
		ilkn_err(port, "cannot get interrupt %d: %pe\n", irq, ERR_PTR(err));
		return err;
	}
	/* A reset must not undo the administrator's choice */
	if (port->pdev->msix_enabled && !vector->placed)
		irq_set_affinity_and_hint(irq, cpumask_of(cpu));
	else if (port->pdev->msix_enabled)
		irq_update_affinity_hint(irq, cpumask_of(cpu));
	vector->placed = true;

	ilkn_write64(port, base + ILKN_VECTOR_REG_ADDR, vector->dma);
	ilkn_write(port, base + ILKN_VECTOR_REG_SIZE, ILKN_EVENTS);
	ilkn_write(port, base + ILKN_VECTOR_REG_CONTROL, ILKN_VECTOR_ENABLE);
	return 0;
}

static void ilkn_vector_stop(struct ilkn_vector *vector)
{
	u32 control = ilkn_vector_base(vector) + ILKN_VECTOR_REG_CONTROL;
	struct ilkn_port *port = vector->port;
	int irq;

	irq = pci_irq_vector(port->pdev, vector->index);
	ilkn_write(port, control, 0);
	/* INTx must have fallen before its handler goes */
	ilkn_read(port, control);
	if (port->pdev->msix_enabled)
		irq_update_affinity_hint(irq, NULL);
	free_irq(irq, vector);
}

int ilkn_events_start(struct ilkn_port *port)
{
	unsigned int i;
	int err;

	for (i = 0; i < port->num_vectors; i++) {
		err = ilkn_vector_start(&port->vectors[i]);
		if (err)
			goto err_stop;
	}
	return 0;

err_stop:
	while (i--)
		ilkn_vector_stop(&port->vectors[i]);
	return err;
}

void ilkn_events_stop(struct ilkn_port *port)
{
	unsigned int i;

	for (i = 0; i < port->num_vectors; i++)
		ilkn_vector_stop(&port->vectors[i]);
}

int ilkn_events_alloc(struct ilkn_port *port)
{
	u32 wanted = min3(port->caps.vectors, port->caps.queues, ilkn_events_near_cpus(port));
	struct pci_dev *pdev = port->pdev;
	int count;

	count = pci_alloc_irq_vectors(pdev, 1, wanted, PCI_IRQ_ALL_TYPES);
	if (count < 0) {
		ilkn_err(port, "cannot get any interrupt: %pe\n", ERR_PTR(count));
		return count;
	}

	port->vectors = kcalloc_node(count, sizeof(*port->vectors), GFP_KERNEL,
				     dev_to_node(&pdev->dev));
	if (!port->vectors)
		goto err_free;

	while (port->num_vectors < count) {
		struct ilkn_vector *vector = &port->vectors[port->num_vectors];

		vector->events = dma_alloc_coherent(&pdev->dev, ILKN_EVENT_BYTES, &vector->dma,
						    GFP_KERNEL);
		if (!vector->events)
			goto err_free;
		vector->port = port;
		vector->index = port->num_vectors++;
		spin_lock_init(&vector->lock);
		snprintf(vector->name, sizeof(vector->name), "ilkn%u-%u", port->index,
			 vector->index);
	}
	return 0;

err_free:
	ilkn_events_free(port);
	return -ENOMEM;
}

void ilkn_events_free(struct ilkn_port *port)
{
	while (port->num_vectors) {
		struct ilkn_vector *vector = &port->vectors[--port->num_vectors];

		dma_free_coherent(&port->pdev->dev, ILKN_EVENT_BYTES, vector->events, vector->dma);
	}
	kfree(port->vectors);
	pci_free_irq_vectors(port->pdev);
}
